package kinds_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/payload"
)

func TestDecode(t *testing.T) {
	const crd = `
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  names: {kind: ServiceMonitor}
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {jobLabel: {type: string}}}}}}}]`
	for name, c := range map[string]struct{ apiVersion, kind, spec, want, dropped string }{
		"a field that the type lacks": {"v1", "Service", `{ports: [{port: 80, prot: TCP}]}`, `{"ports":[{"port":80}]}`, "[spec.ports[0].prot]"},
		"a field that the CRD lacks":  {"monitoring.coreos.com/v1", "ServiceMonitor", `{jobLabel: a, job: b}`, `{"jobLabel":"a"}`, "[spec.job]"},
		"stated zeros stay":           {"apps/v1", "Deployment", `{replicas: 0, paused: false}`, `{"paused":false,"replicas":0}`, "[]"},
		"an implied default":          {"apps/v1", "Deployment", `{}`, `{"replicas":1}`, "[]"},
		"a required spec":             {"config.openshift.io/v1", "ClusterOperator", `null`, `{}`, "[]"},
		"a repeated variable": {"apps/v1", "DaemonSet", `{template: {spec: {containers: [{env: [{name: A, value: old}, {name: B}, {name: A}]}]}}}`,
			`{"template":{"spec":{"containers":[{"env":[{"name":"B"},{"name":"A"}]}]}}}`, "[]"},
	} {
		text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: a}\nspec: %s%s", c.apiVersion, c.kind, c.spec, crd)
		p, err := payload.Load(fstest.MapFS{"a.yaml": {Data: []byte(text)}}, payload.Options{})
		if err != nil {
			t.Fatal(err)
		}
		all, _ := p.Render(payload.Target{})
		content, dropped := kinds.Lookup(kinds.GVKOf(all[0])).Decode(all[0], kinds.Define(all))
		if spec, _ := json.Marshal(content["spec"]); string(spec) != c.want || fmt.Sprint(dropped) != c.dropped {
			t.Errorf("%s: %s less %v, want %s less %s", name, spec, dropped, c.want, c.dropped)
		}
	}
}
