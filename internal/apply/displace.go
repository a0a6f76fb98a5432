package apply

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// alternatives are the fields whose parts, or whose items' parts, exclude each
// other, so that merging can give an invalid object: a value beside a valueFrom,
// Recreate beside the defaults of a rolling update, two ports of one name,
// privileged beside no escalation, a limit below the request, Warn beside Deny.
var alternatives = []string{
	"env", "volumes", "ports", "strategy", "updateStrategy", "livenessProbe", "readinessProbe", "startupProbe",
	"securityContext", "seccompProfile", "resources", "validationActions",
}

// displace answers the refusal of a merge with a takeover of what is in the
// way, besides what s.Takeover takes. It returns nil if nothing is.
func displace(s *step, owners *ownership, refusal error) *handover {
	if !apierrors.IsInvalid(refusal) {
		return nil
	}
	blamed := slices.DeleteFunc(slices.Clone(alternatives), func(name string) bool { return !strings.Contains(refusal.Error(), "."+name) })
	if strings.Contains(refusal.Error(), "minAvailable and maxUnavailable") {
		blamed = append(blamed, "spec")
	}
	found := obstacles{blamed, fieldpath.NewSet()}
	found.collect(nil, s.intent.Object, s.result.Live.Object, owners.all, false)
	if found.fields.Empty() {
		return nil
	}
	return owners.transfer(s.result.Live, func(other owner) *fieldpath.Set { return s.Takeover.from(other, owners) }, found.fields)
}

// obstacles are what a live object has beyond the desired one, within those blamed fields where the two disagree.
type obstacles struct {
	blamed []string
	fields *fieldpath.Set
}

// collect adds those below path. inside says that the values are a blamed field's.
func (o obstacles) collect(path fieldpath.Path, desired, live any, owned *fieldpath.Set, inside bool) {
	path = slices.Clip(path)
	switch desired := desired.(type) {
	case map[string]any:
		object, _ := live.(map[string]any)
		disagree := inside && !holds(live, desired, owned)
		for name, value := range object {
			field := fieldNamed(name)
			if asked, ok := desired[name]; ok {
				o.collect(append(path, field), asked, value, owned.WithPrefix(field), slices.Contains(o.blamed, name))
			} else if disagree {
				o.fields.Insert(append(path, field))
			}
		}
	case []any:
		for _, key := range topLevel(owned) {
			item, exists := find(live, key)
			if asked, ok := find(desired, key); ok {
				o.collect(append(path, key), asked, item, owned.WithPrefix(key), inside)
			} else if inside && exists && slices.ContainsFunc(desired, func(d any) bool { return nameOf(d) == nameOf(item) }) {
				o.fields.Insert(append(path, key))
			}
		}
	}
}

func nameOf(item any) string {
	object, _ := item.(map[string]any)
	name, _ := object["name"].(string)
	return name
}
