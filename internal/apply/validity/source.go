package validity

import (
	"reflect"
	"regexp"

	corev1 "k8s.io/api/core/v1"
)

// volume checks where the files of a volume come from. With no source it is an emptyDir.
func (r *refusals) volume(at Path, source *corev1.VolumeSource) {
	sources := 0
	for _, field := range reflect.ValueOf(*source).Fields() {
		if !field.IsZero() {
			sources++
		}
	}
	switch {
	case sources > 1:
		r.add(at, "must have only one source")
	case source.Secret != nil:
		r.require(at.Child("secret").Child("secretName"), source.Secret.SecretName)
		r.files(at.Child("secret"), source.Secret.DefaultMode, source.Secret.Items)
	case source.ConfigMap != nil:
		r.require(at.Child("configMap").Child("name"), source.ConfigMap.Name)
		r.files(at.Child("configMap"), source.ConfigMap.DefaultMode, source.ConfigMap.Items)
	case source.HostPath != nil && source.HostPath.Type != nil:
		r.oneOf(at.Child("hostPath").Child("type"), string(*source.HostPath.Type),
			"Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice")
	}
}

func (r *refusals) files(at Path, mode *int32, items []corev1.KeyToPath) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		r.add(at.Child("defaultMode"), "must be from 0 to 0777; an octal number starts with 0")
	}
	for i, file := range items {
		r.require(Item(at, "items", i).Child("key"), file.Key)
		r.require(Item(at, "items", i).Child("path"), file.Path)
	}
}

// podField matches the fields of a pod that a variable can have the value of.
var podField = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'\])|` +
	`spec\.(nodeName|host|serviceAccountName)|status\.(host|pod)IPs?)$`)

func (r *refusals) valueFrom(at Path, source *corev1.EnvVarSource) {
	switch {
	case *source == corev1.EnvVarSource{}:
		r.add(at, "must name a source, such as fieldRef or secretKeyRef")
	case source.FieldRef != nil && !podField.MatchString(source.FieldRef.FieldPath):
		r.add(at.Child("fieldRef").Child("fieldPath"), "must be a field that a pod can read, such as metadata.name or spec.nodeName")
	case source.SecretKeyRef != nil:
		r.require(at.Child("secretKeyRef").Child("key"), source.SecretKeyRef.Key)
	case source.ConfigMapKeyRef != nil:
		r.require(at.Child("configMapKeyRef").Child("key"), source.ConfigMapKeyRef.Key)
	}
}
