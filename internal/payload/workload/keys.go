package workload

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/purser/purser/manifest"
)

// Key is a key of a ConfigMap without which a pod does not start.
type Key struct {
	ConfigMap manifest.ID
	Name      string
	// Path leads from the manifest to the field that names the key.
	Path []string
}

// RequiredKeys returns the keys that the pod's environment and mounted volumes name without "optional: true".
func (p *Pod) RequiredKeys() []Key {
	var keys []Key
	add := func(configMap, key string, optional *bool, path []string) {
		if !ptr.Deref(optional, false) {
			keys = append(keys, Key{manifest.ID{Kind: "ConfigMap", Namespace: p.namespace, Name: configMap}, key, path})
		}
	}
	addItems := func(configMap string, items []corev1.KeyToPath, optional *bool, at ...string) {
		for i, item := range items {
			add(configMap, item.Key, optional, slices.Concat(p.At("spec", "volumes"), at, []string{"items", strconv.Itoa(i), "key"}))
		}
	}
	mounted := map[string]bool{}
	for _, c := range p.Containers() {
		for _, mount := range c.VolumeMounts {
			mounted[mount.Name] = true
		}
		for i, variable := range c.Env {
			if ref := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{}).ConfigMapKeyRef; ref != nil {
				add(ref.Name, ref.Key, ref.Optional, slices.Concat(c.Path, []string{"env", strconv.Itoa(i), "valueFrom", "configMapKeyRef", "key"}))
			}
		}
	}
	for i, volume := range p.Spec.Volumes {
		if !mounted[volume.Name] {
			continue
		}
		if c := volume.ConfigMap; c != nil {
			addItems(c.Name, c.Items, c.Optional, strconv.Itoa(i), "configMap")
		}
		for j, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if c := source.ConfigMap; c != nil {
				addItems(c.Name, c.Items, c.Optional, strconv.Itoa(i), "projected", "sources", strconv.Itoa(j), "configMap")
			}
		}
	}
	return keys
}
