// Package workload reads the pod that a Deployment, a Job or their like makes,
// and the objects that this pod cannot start without. Start with [PodOf].
package workload

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/purser/purser/manifest"
)

// Pod is a workload's pod template, or a Pod itself.
type Pod struct {
	corev1.PodTemplateSpec
	// Path leads from the manifest to the template. It is empty for a Pod.
	Path []string
	// Selector is the label selector of a kind in the apps or batch group, if it has one.
	Selector *metav1.LabelSelector
	// Malformed reports that a value has the wrong type, so that other fields may be missing.
	Malformed bool

	namespace string
}

// Is reports whether objects of the kind of id make pods.
func Is(id manifest.ID) bool {
	switch id.Group {
	case "":
		return id.Kind == "Pod"
	case "apps":
		return slices.Contains([]string{"Deployment", "DaemonSet", "StatefulSet", "ReplicaSet"}, id.Kind)
	case "batch":
		return id.Kind == "Job" || id.Kind == "CronJob"
	}
	return false
}

type controller struct {
	Spec struct {
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// PodOf returns the pod that m makes, or nil if m is not a workload. Each call decodes m.
func PodOf(m *manifest.Manifest) *Pod {
	if !Is(m.ID) {
		return nil
	}
	pod := &Pod{namespace: m.ID.Namespace}
	if m.ID.Kind == "Pod" {
		pod.Malformed = kjson.Unmarshal(m.JSON(), &pod.PodTemplateSpec) != nil
		return pod
	}
	var owner controller
	if m.ID.Kind == "CronJob" {
		var cronJob struct {
			Spec struct {
				JobTemplate controller `json:"jobTemplate"`
			} `json:"spec"`
		}
		pod.Malformed = kjson.Unmarshal(m.JSON(), &cronJob) != nil
		owner, pod.Path = cronJob.Spec.JobTemplate, []string{"spec", "jobTemplate", "spec", "template"}
	} else {
		pod.Malformed = kjson.Unmarshal(m.JSON(), &owner) != nil
		pod.Path = []string{"spec", "template"}
	}
	pod.PodTemplateSpec, pod.Selector = owner.Spec.Template, owner.Spec.Selector
	return pod
}

// At returns the path from the manifest to a field of the template.
func (p *Pod) At(path ...string) []string { return slices.Concat(p.Path, path) }

// Container is an init container or an ordinary one.
type Container struct {
	*corev1.Container
	// Path leads from the manifest to the container.
	Path []string
}

// Containers returns the init containers and then the others.
func (p *Pod) Containers() []Container {
	var all []Container
	add := func(field string, containers []corev1.Container) {
		for i := range containers {
			all = append(all, Container{&containers[i], p.At("spec", field, strconv.Itoa(i))})
		}
	}
	add("initContainers", p.Spec.InitContainers)
	add("containers", p.Spec.Containers)
	return all
}

// ServiceAccount returns the name of the ServiceAccount that the pod runs as, which is "default" unless it names one.
func (p *Pod) ServiceAccount() string {
	return cmp.Or(p.Spec.ServiceAccountName, p.Spec.DeprecatedServiceAccount, "default")
}
