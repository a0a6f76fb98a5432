package kinds

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/purser/purser/internal/apply/validity"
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
		r.byServer(validity.Metadata(pod.At("metadata"), pod.ObjectMeta))
	}
	restart := pod.Spec.RestartPolicy
	switch m.ID.Group {
	case "apps":
		r.byServer(validity.Controller(Path{"spec"}, pod.Selector, &pod.PodTemplateSpec))
		r.strategy(m)
	case "batch":
		if pod.Selector != nil {
			r.by(ByCVO, Path(pod.Path[:len(pod.Path)-1]).Child("selector"), "must not be set on a Job")
		}
		if restart != corev1.RestartPolicyNever && restart != corev1.RestartPolicyOnFailure {
			r.add(pod.At("spec", "restartPolicy"), "must be Never or OnFailure")
		}
	}
	r.byServer(validity.Pod(pod.At("spec"), &pod.Spec))
	containers := map[string]bool{}
	for _, c := range pod.Containers() {
		containers[c.Name] = true
		r.repeatedPorts(c)
	}
	if names := m.Annotations[InjectProxyKey]; names != "" && InjectsProxy(m) {
		for name := range strings.SplitSeq(names, ",") {
			if !containers[name] {
				r.by(ByCVO, Path{"metadata", "annotations", InjectProxyKey},
					"must name containers of the pod, which %q is not; this fails on a cluster that has a proxy", name)
			}
		}
	}
}

func (r *refusals) strategy(m *payload.Manifest) {
	var deployment struct {
		Spec struct {
			Strategy appsv1.DeploymentStrategy `json:"strategy"`
		} `json:"spec"`
	}
	if m.ID.Kind != "Deployment" || m.Decode(&deployment) != nil {
		return
	}
	r.byServer(validity.Strategy(Path{"spec", "strategy"}, deployment.Spec.Strategy))
}

func (r *refusals) repeatedPorts(c workload.Container) {
	seen := map[string]bool{}
	for i, port := range c.Ports {
		key := validity.PortKey(port.ContainerPort, port.Protocol)
		if seen[key] {
			r.by(ByApply, validity.Item(c.Path, "ports", i).Child("containerPort"), "repeats %q", key)
		}
		seen[key] = true
	}
}
