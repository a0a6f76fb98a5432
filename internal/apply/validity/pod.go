package validity

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

// Controller checks what the spec of each kind in the apps group has: a selector, and a template whose pods it
// selects and keeps running. [Pod] and [Metadata] check the rest of the template.
func Controller(spec Path, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) []Refusal {
	var r refusals
	at, own := spec.Child("selector"), labels.Set(template.Labels)
	switch parsed, err := metav1.LabelSelectorAsSelector(selector); {
	case selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
		r.add(at, "is required")
	case err != nil:
		r.add(at, "is not a valid label selector")
	case !parsed.Matches(own):
		r.add(at, "must match the labels of the pod template, but it is {%s} and they are {%s}", parsed, own)
	}
	if restart := template.Spec.RestartPolicy; restart != "" && restart != corev1.RestartPolicyAlways {
		r.add(spec.Child("template").Child("spec").Child("restartPolicy"), "must be Always")
	}
	return r
}

// Strategy checks how a Deployment replaces its pods.
func Strategy(at Path, strategy appsv1.DeploymentStrategy) []Refusal {
	var r refusals
	r.oneOf(at.Child("type"), string(strategy.Type), "Recreate", "RollingUpdate")
	if strategy.Type == appsv1.RecreateDeploymentStrategyType && strategy.RollingUpdate != nil {
		r.add(at.Child("rollingUpdate"), "must not be set if the type is Recreate")
	}
	return r
}

// Pod checks the spec of a pod.
func Pod(at Path, pod *corev1.PodSpec) []Refusal {
	var r refusals
	if len(pod.Containers) == 0 {
		r.add(at.Child("containers"), "is required")
	}
	r.labels(at.Child("nodeSelector"), pod.NodeSelector)
	r.oneOf(at.Child("dnsPolicy"), string(pod.DNSPolicy), "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	volumes, containers := map[string]bool{}, map[string]bool{}
	for i, volume := range pod.Volumes {
		name := Item(at, "volumes", i).Child("name")
		r.check(name, volume.Name, validation.IsDNS1123Label(volume.Name))
		r.unique(name, volume.Name, volumes)
		r.volume(Item(at, "volumes", i), &pod.Volumes[i].VolumeSource)
	}
	if pod.SecurityContext != nil {
		r.seccomp(at, pod.SecurityContext.SeccompProfile)
	}
	for i, toleration := range pod.Tolerations {
		at := Item(at, "tolerations", i)
		r.oneOf(at.Child("effect"), string(toleration.Effect), "NoSchedule", "PreferNoSchedule", "NoExecute")
		r.oneOf(at.Child("operator"), string(toleration.Operator), "Equal", "Exists", "Lt", "Gt")
		switch exists := toleration.Operator == corev1.TolerationOpExists; {
		case exists && toleration.Value != "":
			r.add(at.Child("value"), "must be empty if the operator is Exists")
		case !exists && toleration.Key == "":
			r.add(at.Child("operator"), "must be Exists if there is no key")
		case toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute:
			r.add(at.Child("effect"), "must be NoExecute if tolerationSeconds is set")
		}
	}
	checkAll := func(list string, all []corev1.Container) {
		for i := range all {
			r.unique(Item(at, list, i).Child("name"), all[i].Name, containers)
			r.container(Item(at, list, i), &all[i], volumes)
		}
	}
	checkAll("initContainers", pod.InitContainers)
	checkAll("containers", pod.Containers)
	return r
}

func (r *refusals) container(at Path, c *corev1.Container, volumes map[string]bool) {
	r.check(at.Child("name"), c.Name, validation.IsDNS1123Label(c.Name))
	if c.Image == "" {
		r.add(at.Child("image"), "is required")
	}
	r.oneOf(at.Child("imagePullPolicy"), string(c.ImagePullPolicy), "Always", "IfNotPresent", "Never")
	r.oneOf(at.Child("terminationMessagePolicy"), string(c.TerminationMessagePolicy), "File", "FallbackToLogsOnError")
	if s := c.SecurityContext; s != nil && ptr.Deref(s.Privileged, false) && !ptr.Deref(s.AllowPrivilegeEscalation, true) {
		r.add(at.Child("securityContext").Child("allowPrivilegeEscalation"), "must not be false in a privileged container")
	}
	if c.SecurityContext != nil {
		r.seccomp(at, c.SecurityContext.SeccompProfile)
	}
	r.probe(at.Child("startupProbe"), c.StartupProbe)
	r.probe(at.Child("livenessProbe"), c.LivenessProbe)
	r.probe(at.Child("readinessProbe"), c.ReadinessProbe)
	paths, names := map[string]bool{}, map[string]bool{}
	for i, mount := range c.VolumeMounts {
		at := Item(at, "volumeMounts", i)
		if !volumes[mount.Name] {
			r.add(at.Child("name"), "must name a volume of the pod, which %q is not", mount.Name)
		}
		r.require(at.Child("mountPath"), mount.MountPath)
		r.unique(at.Child("mountPath"), mount.MountPath, paths)
	}
	for i, port := range c.Ports {
		at := Item(at, "ports", i)
		r.port(at, port.ContainerPort, port.Protocol, "containerPort")
		if port.Name != "" {
			r.check(at.Child("name"), port.Name, validation.IsValidPortName(port.Name))
			r.unique(at.Child("name"), port.Name, names)
		}
	}
	for i, variable := range c.Env {
		switch {
		case variable.Name == "":
			r.add(Item(at, "env", i).Child("name"), "is required")
		case variable.Value != "" && variable.ValueFrom != nil:
			r.add(Item(at, "env", i), "must not have both value and valueFrom")
		case variable.ValueFrom != nil:
			r.valueFrom(Item(at, "env", i).Child("valueFrom"), variable.ValueFrom)
		}
	}
	r.resourceNames(at.Child("resources").Child("requests"), c.Resources.Requests)
	r.resourceNames(at.Child("resources").Child("limits"), c.Resources.Limits)
	for _, name := range slices.Sorted(maps.Keys(c.Resources.Limits)) {
		if request, limit := c.Resources.Requests[name], c.Resources.Limits[name]; request.Cmp(limit) > 0 {
			r.add(at.Child("resources").Child("requests").Child(string(name)), "must not be more than the limit of %s", &limit)
		}
	}
}

func (r *refusals) probe(at Path, probe *corev1.Probe) {
	if probe == nil {
		return
	}
	switch {
	case probe.ProbeHandler == (corev1.ProbeHandler{}):
		r.add(at, "must have one of exec, httpGet, tcpSocket and grpc")
	case probe.HTTPGet != nil:
		r.oneOf(at.Child("httpGet").Child("scheme"), string(probe.HTTPGet.Scheme), "HTTP", "HTTPS")
		r.portReference(at.Child("httpGet").Child("port"), probe.HTTPGet.Port)
	case probe.TCPSocket != nil:
		r.portReference(at.Child("tcpSocket").Child("port"), probe.TCPSocket.Port)
	}
}

func (r *refusals) seccomp(parent Path, profile *corev1.SeccompProfile) {
	if profile != nil {
		at := parent.Child("securityContext").Child("seccompProfile").Child("type")
		r.require(at, string(profile.Type))
		r.oneOf(at, string(profile.Type), "RuntimeDefault", "Localhost", "Unconfined")
	}
}

// resourceNames leaves out those with a domain, which anyone can define.
func (r *refusals) resourceNames(at Path, list corev1.ResourceList) {
	for _, resource := range slices.Sorted(maps.Keys(list)) {
		if name := string(resource); !strings.Contains(name, "/") && !strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) {
			r.oneOf(at.Child(name), name, "cpu", "memory", "ephemeral-storage")
		}
	}
}
