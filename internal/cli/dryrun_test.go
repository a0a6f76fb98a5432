package cli

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/testenv"
)

// shapes are objects in which <a|b|!c> is a choice, and c is invalid.
var shapes = []string{
	`apiVersion: v1, kind: Service, spec: {<|type: NodePort,|type: LoadBalancer,|clusterIP: None,|!type: Odd,>
	<|selector: {a: b},|selector: {c: d},> <||sessionAffinity: ClientIP,>
	ports: [<|{name: b, port: 90},|{name: b, port: 80, protocol: UDP},> {name: a, port: <80|81|!70000><|, targetPort: web>}]}`,
	`apiVersion: v1, kind: ConfigMap, <|||immutable: true,> <|binaryData: {b: YQ==},>
	data: {<|b2: c,|!"no key": c,> a: <one|two>}`,
	`apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding,
	<|subjects: [{kind: User, name: a}],|subjects: [{kind: Group, name: b}],|!subjects: [{kind: Odd, name: b}],>
	roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: <view|view|view|edit>}`,
	`apiVersion: rbac.authorization.k8s.io/v1, kind: Role
	<|, rules: []|, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]|!, rules: [{verbs: []}]>`,
	`apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {<|unhealthyPodEvictionPolicy: AlwaysAllow,>
	<minAvailable: 1|maxUnavailable: 1|minAvailable: 50%|!minAvailable: -1>, selector: {matchLabels: {app: <a|b>}}}`,
	`apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {<|policyTypes: [Egress],|!policyTypes: [Odd],>
	<|ingress: [{ports: [{port: 80}]}],|egress: [{}],> podSelector: {<|matchLabels: {a: b}>}}`,
	`apiVersion: apps/v1, kind: DaemonSet, spec: {selector: {matchLabels: {<app: a|app: a|app: a|tier: b>}},
	<|updateStrategy: {type: OnDelete},|updateStrategy: {rollingUpdate: {maxUnavailable: 2}},> POD}`,
	`apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {<app: a|app: a|app: a|tier: b>}},
	<|replicas: 2,|!replicas: -1,> <|strategy: {type: Recreate},> POD}`,
	`apiVersion: monitoring.coreos.com/v1, kind: PrometheusRule,
	spec: {<|limit: 1,|limit: 2,|!limit: -1,> groups: [<|{name: b},> {name: a<|, interval: 1m>}]}`,
}

const podShape = `template: {metadata: {labels: {app: a, tier: b}}, spec: {<|hostNetwork: true,|serviceAccountName: s,>
	<|volumes: [{name: v, emptyDir: {}}],|volumes: [{name: v, secret: {secretName: s}}],>
	containers: [<|{name: side, image: registry.invalid/side},> {name: a, image: registry.invalid/<one|two>,
	<|||volumeMounts: [{name: v, mountPath: /v}],> <|ports: [{name: a, containerPort: 80}],|ports: [{name: a, containerPort: 81}],>
	<|env: [{name: A, value: a}],|env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],>
	<|livenessProbe: {exec: {command: [a]}},|livenessProbe: {tcpSocket: {port: 1}},>
	resources: {<|requests: {cpu: "2"}|limits: {cpu: "1"}|!requests: {cpu: "-1"}>}}]}}`

const rulesCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: prometheusrules.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: PrometheusRule, plural: prometheusrules}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              limit: {type: integer, minimum: 0, x-kubernetes-validations: [{rule: self >= oldSelf}]}
              groups:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, interval: {type: string, default: 30s}}
`

var choice = regexp.MustCompile(`<[^>]*>`)

// randomObject returns the manifest of the ith object. Only with flaws does it make an invalid choice.
func randomObject(random *rand.Rand, i int, flaws bool) string {
	shape := fmt.Sprintf("---\n{metadata: {name: o%d, namespace: default, <|labels: {a: b},> %s}, %s}\n",
		i, everyProfile, strings.Replace(shapes[i%len(shapes)], "POD", podShape, 1))
	return choice.ReplaceAllStringFunc(strings.ReplaceAll(shape, "\n\t", " "), func(text string) string {
		valid, invalid, _ := strings.Cut(strings.Trim(text, "<>"), "|!")
		if flaws && invalid != "" && random.IntN(8) == 0 {
			return invalid
		}
		options := strings.Split(valid, "|")
		return options[random.IntN(len(options))]
	})
}

// writeAs writes an object as a manager would. The server may refuse it, which leaves the object as it was.
func writeAs(t *testing.T, c *testenv.Cluster, manager string, object *unstructured.Unstructured) {
	switch live := c.Get(t, object.GetAPIVersion(), object.GetKind(), "default", object.GetName()); {
	case manager == "kubectl":
		_ = c.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(manager), client.ForceOwnership)
	case live == nil:
		_ = c.Client.Create(t.Context(), object, client.FieldOwner(manager))
	default:
		object.SetResourceVersion(live.GetResourceVersion())
		_ = c.Client.Update(t.Context(), object, client.FieldOwner(manager))
	}
}

// wantSameOutcome compares a dry run with the run, except for the objects that it could not try.
func wantSameOutcome(t *testing.T, planned, done apply.Results) {
	t.Helper()
	if len(planned) != len(done) {
		t.Fatalf("the dry run has %d objects, and the run %d", len(planned), len(done))
	}
	for i, p := range planned {
		d := done[i]
		if !strings.HasPrefix(p.Reason, "not tried") &&
			(p.Ref != d.Ref || p.Action != d.Action || !slices.Equal(p.Fields, d.Fields) || p.Reason != d.Reason) {
			t.Errorf("%s\nplanned %s %v %s\nand did %s %v %s", p.Ref, p.Action, p.Fields, p.Reason, d.Action, d.Fields, d.Reason)
		}
	}
}

func TestDryRunOfAPayloadEqualsTheRun(t *testing.T) {
	t.Parallel()
	const objects = 135
	c, random := testenv.StartCluster(t), rand.New(rand.NewPCG(5, 6))
	if err := c.Client.Create(t.Context(), testenv.Object(t, rulesCRD)); err != nil {
		t.Fatal(err)
	}
	rule := testenv.Object(t, randomObject(random, len(shapes)-1, false))
	testenv.Eventually(t, func() error { return c.Client.Create(t.Context(), rule) })
	reconcile := func(manifests []string, flags ...string) *process {
		release := writeManifests(t, strings.Join(manifests, ""))
		return startPayloadCommand(t, c.Access, append([]string{"apply", release, "--mode=reconcile", "--skip-health", "-o=json"}, flags...)...)
	}

	const cvo, nobody = "cluster-version-operator", ""
	managers := []string{cvo, cvo, "kubectl", "kubectl-client-side-apply", "kubectl-edit", apply.FieldManager, nobody, nobody}
	for range 3 {
		var ours []string
		for i := range objects {
			switch manager, text := managers[random.IntN(len(managers))], randomObject(random, i, false); manager {
			case nobody:
			case apply.FieldManager:
				ours = append(ours, text)
			default:
				writeAs(t, c, manager, testenv.Object(t, text))
			}
		}
		_ = reconcile(ours).cmd.Wait() // some may be refused
	}

	manifests, before := make([]string, objects), map[string]*unstructured.Unstructured{}
	for i := range manifests {
		manifests[i] = randomObject(random, i, true)
		o := testenv.Object(t, manifests[i])
		before[o.GetName()] = c.Get(t, o.GetAPIVersion(), o.GetKind(), "default", o.GetName())
	}
	audit := c.Audit(t, "admin")
	planned := reconcile(manifests, "--dry-run=server").exits(command.ExitNo).objects()
	if writes := audit.Writes(); len(writes) > 0 {
		t.Fatalf("the dry run wrote %v", writes)
	}
	done := reconcile(manifests).exits(command.ExitNo).objects()
	wantSameOutcome(t, planned, done)
	seen := map[apply.Action]int{}
	for _, r := range done {
		seen[r.Action]++
		after := c.Get(t, r.APIVersion, r.Kind, r.Namespace, r.Name)
		if r.Written != r.Wrote() || r.Wrote() == reflect.DeepEqual(after, before[r.Name]) {
			t.Errorf("%s is %s %v %s, but went from\n%v to\n%v", r.Ref, r.Action, r.Fields, r.Reason, before[r.Name], after)
		}
	}
	if seen[apply.Changed] < objects/3 || seen[apply.Failed] < objects/10 || seen[apply.Unchanged] == 0 {
		t.Errorf("too little variety: %v", seen)
	}
	audit.Reset()
	reconcile(manifests).exits(command.ExitNo)
	if writes := audit.Writes(); len(writes) > 0 {
		t.Errorf("a second run wrote %v", writes)
	}
}
