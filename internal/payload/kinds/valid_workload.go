package kinds

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/payload"
)

// InjectProxyKey is the annotation that names the containers to which the CVO gives the cluster's proxy.
const InjectProxyKey = "config.openshift.io/inject-proxy"

// InjectsProxy reports whether the CVO reads [InjectProxyKey] on the kind of m.
func InjectsProxy(m *payload.Manifest) bool {
	return m.ID.Group == "apps" && (m.ID.Kind == "Deployment" || m.ID.Kind == "DaemonSet")
}

func (r *refusals) workload(m *payload.Manifest, pod *workload.Pod) {
	if m.ID.Kind != "Pod" {
		r.labelsAndAnnotations(pod.At("metadata"), pod.ObjectMeta)
	}
	restart := pod.Spec.RestartPolicy
	switch m.ID.Group {
	case "apps":
		r.selector(pod)
		if restart != "" && restart != corev1.RestartPolicyAlways {
			r.add(pod.At("spec", "restartPolicy"), "must be Always")
		}
	case "batch":
		if pod.Selector != nil {
			r.by(ByCVO, Path(pod.Path[:len(pod.Path)-1]).Child("selector"), "must not be set on a Job")
		}
		if restart != corev1.RestartPolicyNever && restart != corev1.RestartPolicyOnFailure {
			r.add(pod.At("spec", "restartPolicy"), "must be Never or OnFailure")
		}
	}
	containers := r.pod(pod)
	if names := m.Annotations[InjectProxyKey]; names != "" && InjectsProxy(m) {
		for name := range strings.SplitSeq(names, ",") {
			if !containers[name] {
				r.by(ByCVO, Path{"metadata", "annotations", InjectProxyKey},
					"must name containers of the pod, which %q is not; this fails on a cluster that has a proxy", name)
			}
		}
	}
}

func (r *refusals) selector(pod *workload.Pod) {
	at := Path{"spec", "selector"}
	if pod.Selector == nil || len(pod.Selector.MatchLabels)+len(pod.Selector.MatchExpressions) == 0 {
		r.add(at, "is required")
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(pod.Selector)
	if err != nil {
		r.add(at, "is not a valid label selector")
	} else if !selector.Matches(labels.Set(pod.Labels)) {
		r.add(at, "must match the labels of the pod template, but it is {%s} and they are {%s}", selector, labels.Set(pod.Labels))
	}
}

// pod checks the pod's spec, and returns the names of its containers.
func (r *refusals) pod(pod *workload.Pod) map[string]bool {
	at := Path(pod.At("spec"))
	if len(pod.Spec.Containers) == 0 {
		r.add(at.Child("containers"), "is required")
	}
	r.labels(at.Child("nodeSelector"), pod.Spec.NodeSelector)
	volumes, containers := map[string]bool{}, map[string]bool{}
	for i, volume := range pod.Spec.Volumes {
		name := item(at, "volumes", i).Child("name")
		r.check(name, volume.Name, validation.IsDNS1123Label(volume.Name))
		r.unique(name, volume.Name, volumes)
	}
	for i, toleration := range pod.Spec.Tolerations {
		switch at, exists := item(at, "tolerations", i), toleration.Operator == corev1.TolerationOpExists; {
		case exists && toleration.Value != "":
			r.add(at.Child("value"), "must be empty if the operator is Exists")
		case !exists && toleration.Key == "":
			r.add(at.Child("operator"), "must be Exists if there is no key")
		case toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute:
			r.add(at.Child("effect"), "must be NoExecute if tolerationSeconds is set")
		}
	}
	for _, c := range pod.Containers() {
		r.unique(Path(c.Path).Child("name"), c.Name, containers)
		r.container(c, volumes)
	}
	return containers
}

func (r *refusals) container(c workload.Container, volumes map[string]bool) {
	at := Path(c.Path)
	r.check(at.Child("name"), c.Name, validation.IsDNS1123Label(c.Name))
	if c.Image == "" {
		r.add(at.Child("image"), "is required")
	}
	paths, names, numbers := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i, mount := range c.VolumeMounts {
		at := item(at, "volumeMounts", i)
		if !volumes[mount.Name] {
			r.add(at.Child("name"), "must name a volume of the pod, which %q is not", mount.Name)
		}
		r.unique(at.Child("mountPath"), mount.MountPath, paths)
	}
	for i, port := range c.Ports {
		at, key := item(at, "ports", i), portKey(port.ContainerPort, port.Protocol)
		r.port(at, port.ContainerPort, port.Protocol, "containerPort")
		if numbers[key] {
			r.by(ByApply, at.Child("containerPort"), "repeats %q", key)
		}
		numbers[key] = true
		if port.Name != "" {
			r.check(at.Child("name"), port.Name, validation.IsValidPortName(port.Name))
			r.unique(at.Child("name"), port.Name, names)
		}
	}
	for i, variable := range c.Env {
		if variable.Name == "" {
			r.add(item(at, "env", i).Child("name"), "is required")
		} else if variable.Value != "" && variable.ValueFrom != nil {
			r.add(item(at, "env", i), "must not have both value and valueFrom")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Resources.Limits)) {
		if request, limit := c.Resources.Requests[name], c.Resources.Limits[name]; request.Cmp(limit) > 0 {
			r.add(at.Child("resources").Child("requests").Child(string(name)), "must not be more than the limit of %s", &limit)
		}
	}
}
