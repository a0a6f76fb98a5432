package workload

import (
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/manifest"
)

const template = `{metadata: {name: w, namespace: ns, labels: {app: a}}, spec: {
  serviceAccount: runner,
  initContainers: [{name: init, envFrom: [{secretRef: {name: env}}, {configMapRef: {name: extra, optional: true}}]}],
  containers: [{name: main, volumeMounts: [{name: a}, {name: b}],
    env: [{name: A, value: a}, {name: B, valueFrom: {secretKeyRef: {name: env, key: b}}}]}],
  volumes: [{name: a, configMap: {name: config}}, {name: b, projected: {sources: [{secret: {name: tls}}]}},
    {name: unused, secret: {secretName: unused}}]}`

func read(t *testing.T, text string) *manifest.Manifest {
	t.Helper()
	file, err := manifest.Read("w.yaml", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return file.Manifests[0]
}

func TestPodOf(t *testing.T) {
	const head = "metadata: {name: w, namespace: ns}\n"
	for prefix, text := range map[string]string{
		"":               "---\n" + template + ", apiVersion: v1, kind: Pod}",
		"spec.template.": head + "apiVersion: apps/v1\nkind: DaemonSet\nspec: {template: " + template + "}}",
		"spec.jobTemplate.spec.template.": head + "apiVersion: batch/v1\nkind: CronJob\n" +
			"spec: {jobTemplate: {spec: {template: " + template + "}}}}",
	} {
		pod := PodOf(read(t, "# a workload\n"+text))
		var got []string
		for _, r := range pod.Requires() {
			got = append(got, r.ID.String()+" "+strings.Join(r.Path, "."))
		}
		want := []string{
			"ServiceAccount ns/runner " + prefix + "spec.serviceAccount",
			"ConfigMap ns/config " + prefix + "spec.volumes.0.configMap.name",
			"Secret ns/tls " + prefix + "spec.volumes.1.projected.sources.0.secret.name",
			"Secret ns/env " + prefix + "spec.initContainers.0.envFrom.0.secretRef.name",
		}
		if !slices.Equal(got, want) || pod.Malformed || pod.Labels["app"] != "a" || len(pod.Containers()) != 2 {
			t.Errorf("template at %q: requires %q, want %q; pod %+v", prefix, got, want, pod)
		}
	}
	if pod := PodOf(read(t, head+"apiVersion: example.com/v1\nkind: Deployment")); pod != nil {
		t.Errorf("a custom resource makes the pod %+v", pod)
	}
	if pod := PodOf(read(t, head+"apiVersion: apps/v1\nkind: Deployment\nspec: {template: []}")); !pod.Malformed {
		t.Error("a list in place of the template is not reported as malformed")
	}
}
