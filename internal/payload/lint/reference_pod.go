package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

// checkPod looks at what a workload names beside whole objects.
func (d *definitions) checkPod(found *causes, m *payload.Manifest) {
	pod := d.facts[m].pod
	if pod == nil || pod.Malformed {
		return
	}
	d.checkContainerNames(found, m, pod)
	d.checkAnnotationPlaces(found, m, pod)
	d.checkDefaultAccount(found, m, pod)
	for _, key := range pod.RequiredKeys() {
		d.checkKey(found, m, key)
	}
}

var (
	// containerValues are the annotations whose value is a container's name, and containerKeys the starts of those that end in one.
	containerValues = []string{"kubectl.kubernetes.io/default-container", "kubectl.kubernetes.io/default-logs-container"}
	containerKeys   = []string{corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix, "resources.workload.openshift.io/"}
	// podAnnotations are read only on a pod.
	podAnnotations = append([]string{
		"openshift.io/required-scc", "target.workload.openshift.io/management", "cluster-autoscaler.kubernetes.io/safe-to-evict",
	}, containerValues...)
)

// checkContainerNames leaves out inject-proxy, in which a wrong name fails the manifest.
func (d *definitions) checkContainerNames(found *causes, m *payload.Manifest, pod *workload.Pod) {
	var names []string
	for _, c := range pod.Containers() {
		names = append(names, c.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(pod.Annotations)) {
		var name string
		if slices.Contains(containerValues, key) {
			name = pod.Annotations[key]
		} else if domain, rest, _ := strings.Cut(key, "/"); slices.Contains(containerKeys, domain+"/") {
			name = rest
		}
		if name != "" && !slices.Contains(names, name) {
			d.addAt(found, m, pod.At("metadata", "annotations", key), "container "+name,
				fmt.Sprintf("%s names the container %q, which the pod does not have%s", key, name, suggest.Hint(name, names)),
				clue{remedy: "name one of the pod's containers"})
		}
	}
}

// checkAnnotationPlaces finds annotations that are on the workload and read on the pod, or the other way around.
func (d *definitions) checkAnnotationPlaces(found *causes, m *payload.Manifest, pod *workload.Pod) {
	for _, key := range podAnnotations {
		if m.Annotations[key] != "" && pod.Annotations[key] == "" {
			d.addAt(found, m, kinds.Path{"metadata", "annotations", key}, key, key+" is read only on a pod, so it has no effect here",
				clue{remedy: "move it to the annotations of the pod template"})
		}
	}
	const key = kinds.InjectProxyKey
	ignored := key + " is read only in the metadata of a Deployment or DaemonSet, so these containers get no proxy"
	switch {
	case !kinds.InjectsProxy(m) && m.Annotations[key] != "":
		d.addAt(found, m, kinds.Path{"metadata", "annotations", key}, key, ignored, clue{remedy: "have the operator manage the workload"})
	case kinds.InjectsProxy(m) && m.Annotations[key] == "" && pod.Annotations[key] != "":
		d.addAt(found, m, pod.At("metadata", "annotations", key), key, ignored, clue{remedy: "move it out of the pod template"})
	}
}

// checkDefaultAccount finds a pod that names no ServiceAccount, although the permissions go to one that is named like it.
func (d *definitions) checkDefaultAccount(found *causes, m *payload.Manifest, pod *workload.Pod) {
	account := coreID("ServiceAccount", m.ID.Namespace, "")
	if pod.ServiceAccount() != "default" || d.granted[renamed(account, "default")] {
		return
	}
	for _, name := range d.names[account] {
		meant := renamed(account, name)
		likely := name == m.ID.Name || !d.named[use{podAccount, meant}] && alike(name, m.ID.Name)
		if likely && d.definesItself(m, meant) && d.granted[meant] {
			d.addAt(found, m, pod.At("spec"), "ServiceAccount default",
				"its pods run as the ServiceAccount default, but the permissions go to "+ids.Short(meant),
				clue{remedy: "set serviceAccountName: " + name + ", if the pods need them", seen: d.providers[meant]})
			return
		}
	}
}

// The keys that OpenShift adds to a ConfigMap, and the label or annotation that asks for each.
const (
	trustedBundle, trustedBundleLabel = "ca-bundle.crt", "config.openshift.io/inject-trusted-cabundle"
	serviceCA, serviceCAAnnotation    = "service-ca.crt", "service.beta.openshift.io/inject-cabundle"
)

// checkKey looks for a key that a pod requires in each variant of a ConfigMap. Operators may add keys, so it needs evidence.
func (d *definitions) checkKey(found *causes, m *payload.Manifest, key workload.Key) {
	var lacking clue
	for _, provider := range d.providers[key.ConfigMap] {
		var configMap corev1.ConfigMap
		if provider.Decode(&configMap) != nil {
			return
		}
		keys := slices.AppendSeq(slices.Collect(maps.Keys(configMap.Data)), maps.Keys(configMap.BinaryData))
		if configMap.Labels[trustedBundleLabel] == "true" {
			keys = append(keys, trustedBundle)
		}
		if configMap.Annotations[serviceCAAnnotation] == "true" || configMap.Annotations["service.alpha.openshift.io/inject-cabundle"] == "true" {
			keys = append(keys, serviceCA)
		}
		if slices.Contains(keys, key.Name) {
			return
		}
		if c, ok := lackingKey(key.Name, keys, provider); ok && lacking.seen == nil {
			lacking, lacking.seen = c, []*payload.Manifest{provider}
		}
	}
	if lacking.seen != nil {
		d.addAt(found, m, key.Path, ids.Short(key.ConfigMap)+" key "+key.Name,
			fmt.Sprintf("%s has no key %q, so its pods cannot start; %s", ids.Short(key.ConfigMap), key.Name, lacking.text), lacking)
	}
}

// lackingKey returns a reason to think that nothing adds the key to the ConfigMap, which has the given ones.
func lackingKey(key string, keys []string, configMap *payload.Manifest) (clue, bool) {
	slices.Sort(keys)
	const unless = ", unless something adds the key at run time"
	switch {
	case len(keys) == 0 && key == trustedBundle:
		return clue{text: "it does not ask for the trusted CA bundle", remedy: `give the ConfigMap the label ` + trustedBundleLabel + `: "true"` + unless}, true
	case len(keys) == 0 && key == serviceCA:
		return clue{text: "it does not ask for the service CA", remedy: `give the ConfigMap the annotation ` + serviceCAAnnotation + `: "true"` + unless}, true
	case len(keys) == 1 && !configMap.CreateOnly():
		return clue{text: fmt.Sprintf("its only key is %q", keys[0]), remedy: "use the same key in both" + unless}, true
	}
	meant, slipped := suggest.Slip(key, keys)
	return clue{text: fmt.Sprintf("did you mean %q?", meant), remedy: "use the same key in both" + unless}, slipped
}
