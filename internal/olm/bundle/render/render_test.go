package render

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/csvinstall"
	"github.com/purser/purser/internal/testenv"
)

const demo = `kind: ClusterServiceVersion
metadata: {name: demo.v1, annotations: {both: csv, csv: csv}}
spec:
  installModes: [{type: AllNamespaces, supported: true}, {type: SingleNamespace, supported: false}]
  customresourcedefinitions: {owned: [{name: widgets.example.com}]}
  install:
    spec:
      clusterPermissions: [{rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}]
      permissions: [{serviceAccountName: op, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}]
      deployments:
      - name: demo.op
        label: {tier: control}
        spec:
          selector: {matchLabels: {app: op}}
          template:
            metadata: {annotations: {both: template}}
            spec:
              volumes: [{name: own-cert, secret: {secretName: own}}, {name: data, emptyDir: {}}]
              containers:
              - name: op
                resources: {limits: {cpu: 1}}
                volumeMounts: [{name: own-cert, mountPath: /tmp/k8s-webhook-server/serving-certs/}, {name: data, mountPath: /data}]
  webhookdefinitions:
  - {type: MutatingAdmissionWebhook, generateName: m.example.com-, deploymentName: demo.op, targetPort: 9443, rules: [{apiGroups: [example.com]}]}
  - {type: ConversionWebhook, generateName: c.example.com, deploymentName: demo.op, targetPort: 9443, conversionCRDs: [widgets.example.com]}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {scope: Cluster}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: elsewhere}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: all}, aggregationRule: {}, rules: []}
`

// rendered returns the YAML of each object by "Kind namespace/name", with HASH for a name's hash.
func rendered(t *testing.T, manifests string, opts Options) (map[string]string, error) {
	t.Helper()
	b, err := bundle.Load(fstest.MapFS{
		"manifests/all.yaml":        {Data: []byte(manifests)},
		"metadata/annotations.yaml": {Data: []byte("annotations: {operators.operatorframework.io.bundle.package.v1: demo}")},
	})
	if err != nil {
		t.Fatal(err)
	}
	opts.Namespace = "ns"
	objects, err := Objects(b, opts)
	texts := map[string]string{}
	for _, o := range objects {
		text, err := yaml.Marshal(o.Object)
		if err != nil {
			t.Fatal(err)
		}
		key := o.GetKind() + " " + o.GetNamespace() + "/" + regexp.MustCompile(`-[0-9a-z]{40,}$`).ReplaceAllString(o.GetName(), "-HASH")
		texts[key] = strings.Join(strings.Fields(string(text)), " ")
	}
	return texts, err
}

func TestObjects(t *testing.T) {
	single := strings.NewReplacer("supported: false", "supported: true", "  - {type: Conv", "#").Replace(demo)
	for name, tc := range map[string]struct {
		manifests string
		opts      Options
		count     int
		want      map[string][]string // a leading ! means that the text must be absent
	}{
		"all namespaces, on OpenShift": {demo, Options{}, 11, map[string][]string{
			"ServiceAccount ns/op":                     nil,
			"ConfigMap ns/settings":                    nil,
			"ClusterRole /all":                         {"!rules"},
			"ClusterRole /demo.v1-op-HASH":             {"- pods", "- namespaces verbs: - get - list - watch"},
			"ClusterRole /demo.v1-default-HASH":        {"- nodes", "!namespaces"},
			"ClusterRoleBinding /demo.v1-default-HASH": {"kind: ClusterRole name: demo.v1-default-", "kind: ServiceAccount name: default namespace: ns"},
			"Deployment ns/demo.op": {
				"tier: control", "revisionHistoryLimit: 1", `both: template csv: csv olm.operatorNamespace: ns olm.targetNamespaces: ""`, `cpu: "1"`,
				"!own-cert", "mountPath: /data", "mountPath: /apiserver.local.config/certificates", "path: apiserver.key secretName: demo-op-service-cert", "!status",
			},
			"Service ns/demo-op-service":                    {`ports: - name: "443" port: 443 targetPort: 9443 selector: app: op`, "serving-cert-secret-name: demo-op-service-cert"},
			"MutatingWebhookConfiguration /m.example.com":   {`inject-cabundle: "true"`, "name: demo-op-service namespace: ns port: 443", "!namespaceSelector"},
			"CustomResourceDefinition /widgets.example.com": {`inject-cabundle: "true"`, "strategy: Webhook", "path: / port: 443"},
		}},
		"one namespace, with cert-manager": {single, Options{WatchNamespace: "apps", Certificates: CertManager}, 13, map[string][]string{
			"Role apps/demo.v1-op-HASH":                        {"!namespaces"},
			"RoleBinding apps/demo.v1-op-HASH":                 {"kind: Role name", "name: op namespace: ns"},
			"Deployment ns/demo.op":                            {"olm.targetNamespaces: apps"},
			"Service ns/demo-op-service":                       {"!openshift"},
			"MutatingWebhookConfiguration /m.example.com":      {"inject-ca-from: ns/demo-op-service-cert", "values: - apps"},
			"Issuer ns/demo-op-service-cert-selfsigned-issuer": {"selfSigned: {}"},
			"Certificate ns/demo-op-service-cert":              {"- demo-op-service.ns.svc ", "duration: 17520h", "name: demo-op-service-cert-selfsigned-issuer"},
		}},
	} {
		got, err := rendered(t, tc.manifests, tc.opts)
		if err != nil || len(got) != tc.count {
			t.Fatalf("%s: %d objects, %v; want %d", name, len(got), err, tc.count)
		}
		for key, parts := range tc.want {
			for _, part := range append(parts, "apiVersion") {
				if part, absent := strings.CutPrefix(part, "!"); strings.Contains(got[key], part) == absent {
					t.Errorf("%s: %s: %q (absent: %v) in: %s", name, key, part, absent, got[key])
				}
			}
		}
	}
}

func TestMistakesThatOLMv1ToleratesAreRemoved(t *testing.T) {
	got, err := rendered(t, strings.NewReplacer(
		"resources: {limits: {cpu: 1}}", `env: [{name: A, value: a1}, {name: B, value: b1}, {name: A, value: a2}, {name: B, value: "$(B)2"}]
                ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}, {containerPort: 80, protocol: UDP}]`,
		"scope: Cluster", "scope: Cluster, subresources: {}, versions: [{schema: {openAPIV3Schema: {items: {examples: [1], default: {examples: 2}}}}}]",
		"namespace: elsewhere}", "namespace: elsewhere}, spec: {}, data: {spec: kept}",
	).Replace(demo)+"---\n{apiVersion: example.com/v1, kind: Secret, metadata: {name: own}, spec: {a: b}}", Options{})
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"Deployment ns/demo.op": "env: - name: B value: b1 - name: A value: a2 - name: B value: $(B)2 name: op " +
			"ports: - containerPort: 80 - containerPort: 80 protocol: UDP resources",
		"CustomResourceDefinition /widgets.example.com": "scope: Cluster versions: - schema: openAPIV3Schema: items: default: examples: 2\n",
		"ConfigMap ns/settings":                         "data: spec: kept kind: ConfigMap metadata: name: settings namespace: ns\n",
		"Secret ns/own":                                 "spec: a: b",
	} {
		if !strings.Contains(got[key]+"\n", want) {
			t.Errorf("%s: no %q in: %s", key, want, got[key])
		}
	}
}

// An extension keeps the roles that OLMv1 made for it only if the names agree.
// This one is what OLMv1 calls the leader election role of argocd-operator 0.6.0.
func TestRoleNamesAreOLMv1s(t *testing.T) {
	all := []string{"get", "list", "watch", "create", "update", "patch", "delete"}
	const account, want = "argocd-operator-controller-manager", "argocd-operator.v0-22gmilmgp91wu25is5i2ec598hni8owq3l71bbkl7iz3"
	got := hashedName("argocd-operator.v0.6.0-"+account, csvinstall.Permission{ServiceAccountName: account, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: all},
		{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: all},
		{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"create", "patch"}},
	}})
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRefusals(t *testing.T) {
	for want, edit := range map[string][2]string{
		"all.yaml:29: Pod elsewhere/settings has a kind":  {"ConfigMap", "Pod"},
		"a second ClusterServiceVersion":                  {"ConfigMap", "ClusterServiceVersion"},
		"annotation a must be a string":                   {"namespace: elsewhere", "annotations: {a: 1}"},
		"is also defined at":                              {"v1, kind: ConfigMap, metadata: {name: settings", "apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com"},
		"owned API services":                              {"  install:", "  apiservicedefinitions: {owned: [{name: a}]}\n  install:"},
		"owned CRD gadgets is not in":                     {"owned: [", "owned: [{name: gadgets}, "},
		`deployment "demo.op" is defined twice`:           {"      deployments:", "      deployments:\n      - name: demo.op"},
		"not a valid DNS subdomain":                       {"m.example.com-", "M_"},
		`unknown deployment "other"`:                      {"deploymentName: demo.op", "deploymentName: other"},
		"a rule for all API groups":                       {"apiGroups: [example.com]", `apiGroups: ["*"]`},
		"or webhook configurations":                       {"apiGroups: [example.com]", `apiGroups: [admissionregistration.k8s.io], resources: ["*"]`},
		"only the install mode AllNamespaces":             {"supported: false", "supported: true"},
		"which the bundle does not own":                   {"conversionCRDs: [", "conversionCRDs: [gadgets, "},
		"which another webhook already converts":          {"conversionCRDs: [", "conversionCRDs: [widgets.example.com, "},
		"preserveUnknownFields must be false":             {"scope: Cluster", "preserveUnknownFields: true"},
		"does not support the install mode AllNamespaces": {"supported: true", "supported: false"},
	} {
		if _, err := rendered(t, strings.Replace(demo, edit[0], edit[1], 1), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRealBundles(t *testing.T) {
	load := func(name string) *bundle.Bundle {
		b, err := bundle.Load(os.DirFS(testenv.Shared(t, "catalogs/bundles/"+name)))
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	for _, name := range []string{"dotvirt-operator-0.0.29", "kube-green-0.7.1", "gatekeeper-operator-product-3.14.3-0.1740676608.p"} {
		objects, err := Objects(load(name), Options{Namespace: "ns"})
		if err != nil || !slices.ContainsFunc(objects, func(o Object) bool { return o.GetKind() == "Deployment" }) {
			t.Errorf("%s: %d objects, %v", name, len(objects), err)
		}
	}
	own := load("cat-facts-operator-1.1.2")
	if _, err := Objects(own, Options{Namespace: "ns", WatchNamespace: "ns"}); err != nil {
		t.Error(err)
	}
	_, err := Objects(own, Options{Namespace: "ns"})
	if _, ok := errors.AsType[*InstallModeError](err); !ok {
		t.Errorf("an OwnNamespace bundle in all namespaces: %v", err)
	}
}
