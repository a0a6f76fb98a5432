package validity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/manifest"
)

// unique refuses a value that an earlier item of its list had, and adds it to seen.
func (r *refusals) unique(at Path, value string, seen map[string]bool) {
	if seen[value] {
		r.add(at, "repeats %q", value)
	}
	seen[value] = true
}

func (r *refusals) port(at Path, number int32, protocol corev1.Protocol, field string) {
	r.check(at.Child(field), fmt.Sprint(number), validation.IsValidPortNum(int(number)))
	r.oneOf(at.Child("protocol"), string(protocol), "TCP", "UDP", "SCTP")
}

// portReference checks the number or the name of a port. A number in quotes is a name, and not a valid one.
func (r *refusals) portReference(at Path, port intstr.IntOrString) {
	if port.Type == intstr.String {
		r.check(at, port.StrVal, validation.IsValidPortName(port.StrVal))
	} else {
		r.check(at, port.String(), validation.IsValidPortNum(port.IntValue()))
	}
}

// oneOf refuses a value that is set, and is none of the allowed ones.
func (r *refusals) oneOf(at Path, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		r.add(at, "must be one of %s", strings.Join(allowed, ", "))
	}
}

// PortKey is what tells two ports apart, such as "443/TCP".
func PortKey(number int32, protocol corev1.Protocol) string {
	return fmt.Sprintf("%d/%s", number, cmp.Or(protocol, corev1.ProtocolTCP))
}

func (r *refusals) service(m *manifest.Manifest) {
	var service corev1.Service
	if m.Decode(&service) != nil {
		return
	}
	spec := service.Spec
	headless := spec.ClusterIP == corev1.ClusterIPNone || slices.Contains(spec.ClusterIPs, corev1.ClusterIPNone)
	if len(spec.Ports) == 0 && !headless && spec.Type != corev1.ServiceTypeExternalName {
		r.add(Path{"spec", "ports"}, "is required")
	}
	r.oneOf(Path{"spec", "type"}, string(spec.Type), "ClusterIP", "NodePort", "LoadBalancer", "ExternalName")
	r.labels(Path{"spec", "selector"}, spec.Selector)
	names, numbers := map[string]bool{}, map[string]bool{}
	for i, port := range spec.Ports {
		at := Item(Path{"spec"}, "ports", i)
		r.port(at, port.Port, port.Protocol, "port")
		r.unique(at.Child("port"), PortKey(port.Port, port.Protocol), numbers)
		if port.Name != "" {
			r.check(at.Child("name"), port.Name, validation.IsDNS1123Label(port.Name))
			r.unique(at.Child("name"), port.Name, names)
		} else if len(spec.Ports) > 1 {
			r.add(at.Child("name"), "is required where there are several ports")
		}
		if target := port.TargetPort; target.Type == intstr.String && target.StrVal != "" {
			r.check(at.Child("targetPort"), target.StrVal, validation.IsValidPortName(target.StrVal))
		}
	}
}

// data checks the keys and the size of a ConfigMap or Secret.
func (r *refusals) data(m *manifest.Manifest) {
	var fields struct {
		Data       map[string]string `json:"data"`
		BinaryData map[string]string `json:"binaryData"`
		StringData map[string]string `json:"stringData"`
	}
	if m.Decode(&fields) != nil {
		return
	}
	size := 0
	add := func(field string, values map[string]string, encoded bool) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			r.check(Path{field, key}, key, validation.IsConfigMapKey(key))
			if encoded {
				size += len(values[key])/4*3 - 2 // at least, whatever the padding
			} else {
				size += len(values[key])
			}
		}
	}
	if m.ID.Kind == "Secret" {
		add("data", fields.Data, true)
		add("stringData", fields.StringData, false)
	} else {
		add("data", fields.Data, false)
		add("binaryData", fields.BinaryData, true)
	}
	if size > corev1.MaxSecretSize {
		r.add(Path{"data"}, "must have at most %d bytes", corev1.MaxSecretSize)
	}
}
