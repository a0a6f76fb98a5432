package rollout

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

func TestStages(t *testing.T) {
	files := fstest.MapFS{
		"release-metadata": {Data: []byte(`{"kind":"cincinnati-metadata-v0","version":"1.0.0"}`)},
	}
	for _, name := range []string{"10_a_1", "10_a_2", "10_b_3", "20_a_4", "20_b_5-job", "20_b_6", "20_nameless7", "30_a_8"} {
		kind := "v1\nkind: ConfigMap"
		if strings.HasSuffix(name, "job") {
			kind = "batch/v1\nkind: Job"
		}
		id := strings.TrimSuffix(name, "-job")
		files["0000_"+name+".yaml"] = &fstest.MapFile{Data: fmt.Appendf(nil, "apiVersion: %s\nmetadata: {name: %q, namespace: a}", kind, id[len(id)-1:])}
	}
	p, err := payload.Load(files, payload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	selection, err := p.Select(payload.Target{})
	if err != nil {
		t.Fatal(err)
	}
	work, err := NewWork(selection, Options{})
	if err != nil {
		t.Fatal(err)
	}
	for mode, want := range map[Mode]string{
		Update:    "[[12 3] [4] [5] [6] [7] [8]]",
		Install:   "[[12 3 4] [5] [6 7 8]]",
		Reconcile: "[[12 3 4] [5] [6 7 8]]",
	} {
		var got [][]string
		for _, s := range work.stages(mode) {
			nodes := make([]string, len(s))
			for i, n := range s {
				for _, task := range n {
					nodes[i] += task.ID.Name
				}
			}
			got = append(got, nodes)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: stages = %v, want %s", mode, got, want)
		}
	}
}

func TestHealth(t *testing.T) {
	const (
		up      = `{type: Available, status: "True"}`
		sound   = up + `, {type: Degraded, status: "False"}`
		current = `versions: [{name: operator, version: "2"}]`
	)
	for name, c := range map[string]struct {
		health       kinds.Health
		mode         Mode
		status, want string
	}{
		"new Deployment":         {kinds.HealthDeployment, Update, ``, ""},
		"unavailable, moving":    {kinds.HealthDeployment, Update, `conditions: [{type: Available, status: "False"}, {type: Progressing, status: "True"}]`, ""},
		"unavailable, still":     {kinds.HealthDeployment, Update, `conditions: [{type: Available, status: "False"}, {type: Progressing, status: "False"}]`, "it is neither available nor progressing"},
		"no pods":                {kinds.HealthDeployment, Update, `conditions: [{type: ReplicaFailure, status: "True", message: quota}]`, "it cannot create its pods: quota"},
		"Job trying again":       {kinds.HealthJob, Update, `failed: 1, active: 1`, ""},
		"Job succeeded at last":  {kinds.HealthJob, Update, `failed: 1, succeeded: 1`, ""},
		"Job past its deadline":  {kinds.HealthJob, Update, `conditions: [{type: Failed, status: "True", reason: DeadlineExceeded}]`, "it has failed: DeadlineExceeded"},
		"operator silent":        {kinds.HealthClusterOperator, Install, ``, "it is not Available"},
		"operator installed":     {kinds.HealthClusterOperator, Install, `conditions: [` + up + `]`, ""},
		"Degraded absent":        {kinds.HealthClusterOperator, Update, current + `, conditions: [` + up + `]`, "it does not report Degraded=False"},
		"operator lacks version": {kinds.HealthClusterOperator, Reconcile, `conditions: [` + sound + `]`, "its status.versions does not list operator; waiting for version 2"},
		"operator updated":       {kinds.HealthClusterOperator, Update, current + `, conditions: [` + sound + `]`, ""},
	} {
		withStatus := func(status string) *unstructured.Unstructured {
			return testenv.Object(t, "{kind: A, status: {"+status+"}}")
		}
		got := ""
		if _, err := checkHealth(&task{kind: &kinds.Kind{Health: c.health}, desired: withStatus(current)}, withStatus(c.status), c.mode); err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestInjectTLS(t *testing.T) {
	configMap := func(config string) *unstructured.Unstructured {
		return testenv.Object(t, fmt.Sprintf(`{kind: ConfigMap, metadata: {annotations: {%s: "true"}}, data: {config: %q, other: "a: [b"}}`,
			injectTLSKey, "kind: GenericOperatorConfig\napiVersion: operator.openshift.io/v1alpha1\n"+config))
	}
	var s clusterConfig
	s.apiServer.Spec.TLSSecurityProfile = &configv1.TLSSecurityProfile{Type: configv1.TLSProfileCustomType, Custom: &configv1.CustomTLSProfile{
		TLSProfileSpec: configv1.TLSProfileSpec{MinTLSVersion: "VersionTLS12", Ciphers: []string{"AES128-SHA", "DHE-RSA-AES128-GCM-SHA256"}},
	}}
	const injected = "servingInfo: {minTLSVersion: VersionTLS12, cipherSuites: [TLS_RSA_WITH_AES_128_CBC_SHA]}"
	for _, live := range []*unstructured.Unstructured{nil, configMap("servingInfo: {minTLSVersion: VersionTLS10}"), configMap(injected)} {
		desired := configMap("")
		if err := s.injectTLS(desired, live); err != nil {
			t.Fatal(err)
		}
		data, want := desired.Object["data"].(map[string]any), configMap(injected).Object["data"].(map[string]any)
		if fmt.Sprint(operatorConfig(data["config"])) != fmt.Sprint(operatorConfig(want["config"])) || data["other"] != want["other"] {
			t.Errorf("data = %v", data)
		}
		if kept := data["config"] == want["config"]; kept != (fmt.Sprint(live) == fmt.Sprint(configMap(injected))) {
			t.Errorf("wording kept: %v, for %v", kept, live)
		}
	}
}

func TestTLSIsInjectedFrom422(t *testing.T) {
	const config = "{kind: GenericOperatorConfig, apiVersion: operator.openshift.io/v1alpha1}"
	for version, want := range map[string]bool{"4.21.9": false, "4.22.0": true, "5.0.0": true, "": true} {
		desired := testenv.Object(t, fmt.Sprintf(`{kind: ConfigMap, metadata: {annotations: {%s: "true"}}, data: {a: %q}}`, injectTLSKey, config))
		p := pass{Options: Options{Version: cvo.Of(version)}, cluster: &clusterConfig{}}
		object := p.object(&task{Manifest: &payload.Manifest{Manifest: &manifest.Manifest{}}, kind: &kinds.Kind{}, desired: desired})
		if err := object.Adjust(desired, nil); err != nil {
			t.Fatal(err)
		}
		if got := strings.Contains(fmt.Sprint(desired.Object["data"]), "minTLSVersion"); got != want {
			t.Errorf("version %q: injected = %v, want %v", version, got, want)
		}
	}
}

func TestMisnamedProxyContainerFailsOnlyBehindAProxy(t *testing.T) {
	var s clusterConfig
	workload := testenv.Object(t, fmt.Sprintf(`{kind: Deployment, metadata: {annotations: {%s: absent}}}`, injectProxyKey))
	if err := s.injectProxy(workload); err != nil {
		t.Errorf("with no proxy: %v", err)
	}
	s.proxy.Status.NoProxy = ".invalid"
	if s.injectProxy(workload) == nil {
		t.Error("with a proxy, the workload would go without it")
	}
}

func TestAdaptCVO(t *testing.T) {
	var s clusterConfig
	s.infrastructure.Status.APIServerInternalURL = "https://api-int.invalid"
	cvo := testenv.Object(t, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: cluster-version-operator, namespace: openshift-cluster-version}
spec:
  replicas: 1
  template: {spec: {containers: [{name: cluster-version-operator, env: [{name: KUBERNETES_SERVICE_HOST, value: 127.0.0.1}]}]}}`)
	if err := s.adaptCVO(cvo, nil); err != nil {
		t.Fatal(err)
	}
	const want = "[map[name:KUBERNETES_SERVICE_HOST value:api-int.invalid] map[name:KUBERNETES_SERVICE_PORT value:443]]"
	if env := fmt.Sprint(containerNamed(cvo, cvoName)["env"]); env != want || strings.Contains(fmt.Sprint(cvo), "replicas") {
		t.Errorf("adapted to %v", cvo)
	}
}

func TestOwner(t *testing.T) {
	var s clusterConfig
	s.version.Name, s.version.UID = "version", "cv"
	const other = `{kind: Other, name: o, uid: o, controller: true}`
	for name, c := range map[string]struct {
		manifest, live string
		controller     bool
		want           string
	}{
		"plain":                 {controller: true, want: "ClusterVersion/cv/true"},
		"create-only":           {want: "ClusterVersion/cv/false"},
		"named without uid":     {manifest: `{kind: ClusterVersion, name: version}`, controller: true, want: "ClusterVersion/cv/true"},
		"another in manifest":   {manifest: other, controller: true, want: "Other/o/true"},
		"another is controller": {live: other, controller: true, want: "ClusterVersion/cv/false"},
	} {
		owned := func(by string) *unstructured.Unstructured {
			return testenv.Object(t, "{kind: A, metadata: {ownerReferences: ["+by+"]}}")
		}
		desired := owned(c.manifest)
		s.own(desired, owned(c.live), c.controller)
		var got []string
		for _, o := range desired.GetOwnerReferences() {
			got = append(got, path.Join(o.Kind, string(o.UID), fmt.Sprint(o.Controller != nil)))
		}
		if !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: owners = %v, want %s", name, got, c.want)
		}
	}
}
