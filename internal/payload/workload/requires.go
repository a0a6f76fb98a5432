package workload

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/purser/purser/manifest"
)

// Requirement is an object without which a pod does not start.
type Requirement struct {
	ID manifest.ID
	// Path leads from the manifest to the first field that names the object.
	Path []string
}

// Requires returns, once each, the pod's ServiceAccount unless that is "default", and the ConfigMaps and
// Secrets that its volumes and environment name without "optional: true". A volume that no container
// uses is left out, since the kubelet does not mount it, and so are image pull secrets.
func (p *Pod) Requires() []Requirement {
	r := requirements{namespace: p.namespace, seen: map[manifest.ID]bool{}}
	if name := p.ServiceAccount(); name != "default" {
		field := "serviceAccountName"
		if p.Spec.ServiceAccountName == "" {
			field = "serviceAccount"
		}
		r.add("ServiceAccount", name, nil, p.At("spec"), field)
	}
	containers, used := p.Containers(), map[string]bool{}
	for _, c := range containers {
		for _, mount := range c.VolumeMounts {
			used[mount.Name] = true
		}
	}
	for i, volume := range p.Spec.Volumes {
		if used[volume.Name] {
			r.addVolume(volume.VolumeSource, p.At("spec", "volumes", strconv.Itoa(i)))
		}
	}
	for _, c := range containers {
		r.addEnvironment(c)
	}
	return r.list
}

type requirements struct {
	namespace string
	seen      map[manifest.ID]bool
	list      []Requirement
}

func (r *requirements) add(kind, name string, optional *bool, parent []string, path ...string) {
	id := manifest.ID{Kind: kind, Namespace: r.namespace, Name: name}
	if name == "" || optional != nil && *optional || r.seen[id] {
		return
	}
	r.seen[id] = true
	r.list = append(r.list, Requirement{id, slices.Concat(parent, path)})
}

func (r *requirements) addVolume(volume corev1.VolumeSource, at []string) {
	if c := volume.ConfigMap; c != nil {
		r.add("ConfigMap", c.Name, c.Optional, at, "configMap", "name")
	}
	if s := volume.Secret; s != nil {
		r.add("Secret", s.SecretName, s.Optional, at, "secret", "secretName")
	}
	if volume.Projected == nil {
		return
	}
	for i, source := range volume.Projected.Sources {
		if c := source.ConfigMap; c != nil {
			r.add("ConfigMap", c.Name, c.Optional, at, "projected", "sources", strconv.Itoa(i), "configMap", "name")
		}
		if s := source.Secret; s != nil {
			r.add("Secret", s.Name, s.Optional, at, "projected", "sources", strconv.Itoa(i), "secret", "name")
		}
	}
}

func (r *requirements) addEnvironment(container Container) {
	for i, source := range container.EnvFrom {
		if c := source.ConfigMapRef; c != nil {
			r.add("ConfigMap", c.Name, c.Optional, container.Path, "envFrom", strconv.Itoa(i), "configMapRef", "name")
		}
		if s := source.SecretRef; s != nil {
			r.add("Secret", s.Name, s.Optional, container.Path, "envFrom", strconv.Itoa(i), "secretRef", "name")
		}
	}
	for i, variable := range container.Env {
		if variable.ValueFrom == nil {
			continue
		}
		if c := variable.ValueFrom.ConfigMapKeyRef; c != nil {
			r.add("ConfigMap", c.Name, c.Optional, container.Path, "env", strconv.Itoa(i), "valueFrom", "configMapKeyRef", "name")
		}
		if s := variable.ValueFrom.SecretKeyRef; s != nil {
			r.add("Secret", s.Name, s.Optional, container.Path, "env", strconv.Itoa(i), "valueFrom", "secretKeyRef", "name")
		}
	}
}

// Unmounted returns the ConfigMaps and Secrets that only volumes name which no container uses.
func (p *Pod) Unmounted() []Requirement {
	r := requirements{namespace: p.namespace, seen: map[manifest.ID]bool{}}
	for _, required := range p.Requires() {
		r.seen[required.ID] = true
	}
	for i, volume := range p.Spec.Volumes {
		r.addVolume(volume.VolumeSource, p.At("spec", "volumes", strconv.Itoa(i)))
	}
	return r.list
}
