package rollout

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/apply"
)

const injectProxyKey = "config.openshift.io/inject-proxy"

// injectProxy gives the containers that a workload names the cluster's proxy.
func (s *clusterConfig) injectProxy(u *unstructured.Unstructured) error {
	names := u.GetAnnotations()[injectProxyKey]
	proxy := s.proxy.Status
	if names == "" || u.GetKind() != "Deployment" && u.GetKind() != "DaemonSet" ||
		proxy.HTTPProxy+proxy.HTTPSProxy+proxy.NoProxy == "" {
		return nil
	}
	for name := range strings.SplitSeq(names, ",") {
		container := containerNamed(u, strings.TrimSpace(name))
		if container == nil {
			return fmt.Errorf("%s names the container %q, which it does not have", injectProxyKey, name)
		}
		setEnv(container, "HTTP_PROXY", proxy.HTTPProxy)
		setEnv(container, "HTTPS_PROXY", proxy.HTTPSProxy)
		setEnv(container, "NO_PROXY", proxy.NoProxy)
	}
	return nil
}

// adaptCVO points the CVO's own Deployment at the internal API address. It also
// leaves that Deployment scaled down, which is how one stops the CVO in favor of purser.
func (s *clusterConfig) adaptCVO(u, live *unstructured.Unstructured) error {
	if apply.RefOf(u) != cvoDeploymentRef {
		return nil
	}
	unstructured.RemoveNestedField(u.Object, "spec", "replicas")
	// If the replicas were set under our manager's name, leaving them out would restore the default of 1.
	if live != nil && apply.Applied(live, "spec", "replicas") {
		replicas, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
		if err := unstructured.SetNestedField(u.Object, replicas, "spec", "replicas"); err != nil {
			return err
		}
	}
	internal, err := url.Parse(s.infrastructure.Status.APIServerInternalURL)
	if err != nil {
		return fmt.Errorf("the Infrastructure's apiServerInternalURI: %w", err)
	}
	if container := containerNamed(u, cvoName); container != nil && internal.Hostname() != "" {
		setEnv(container, "KUBERNETES_SERVICE_PORT", cmp.Or(internal.Port(), "443"))
		setEnv(container, "KUBERNETES_SERVICE_HOST", internal.Hostname())
	}
	return nil
}

func containerNamed(workload *unstructured.Unstructured, name string) map[string]any {
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range itemsAt(workload.Object, "spec", "template", "spec", list) {
			if container["name"] == name {
				return container
			}
		}
	}
	return nil
}

func setEnv(container map[string]any, name, value string) {
	variable := map[string]any{"name": name}
	if value != "" {
		variable["value"] = value
	}
	env, _ := container["env"].([]any)
	i := slices.IndexFunc(env, func(item any) bool {
		other, _ := item.(map[string]any)
		return other["name"] == name
	})
	if i >= 0 {
		env[i] = variable
	} else {
		container["env"] = append(env, variable)
	}
}
