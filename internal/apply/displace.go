package apply

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
// way, which the next apply then removes. It returns nil if nothing is.
func displace(s *step, manager string, refusal error) *succession {
	if !apierrors.IsInvalid(refusal) {
		return nil
	}
	blamed := slices.DeleteFunc(slices.Clone(alternatives), func(name string) bool { return !strings.Contains(refusal.Error(), "."+name) })
	if strings.Contains(refusal.Error(), "minAvailable and maxUnavailable") {
		blamed = append(blamed, "spec")
	}
	live := s.result.Live
	_, all := ownership(live, manager)
	obstacles := inTheWay(s.intent.Object, live.Object, all, blamed, false)
	return transfer(live, manager, obstacles, func(e entry) (_, left fields) { return nil, e.fields().without(obstacles) })
}

// inTheWay returns what live has beyond desired, within those blamed fields
// where the two disagree. inside says that the values are such a field's.
func inTheWay(desired, live any, owned fields, blamed []string, inside bool) fields {
	found := fields{}
	descend := func(key string, desired, live any, inside bool) {
		if below := inTheWay(desired, live, owned.child(key), blamed, inside); len(below) > 0 {
			found[key] = map[string]any(below)
		}
	}
	switch desired := desired.(type) {
	case map[string]any:
		object, _ := live.(map[string]any)
		disagree := inside && !holds(live, desired, owned)
		for name, value := range object {
			if asked, ok := desired[name]; ok {
				descend("f:"+name, asked, value, slices.Contains(blamed, name))
			} else if disagree {
				found["f:"+name] = map[string]any{}
			}
		}
	case []any:
		for key := range owned {
			item, exists := find(live, key)
			if asked, ok := find(desired, key); ok {
				descend(key, asked, item, inside)
			} else if inside && exists && slices.ContainsFunc(desired, func(d any) bool { return nameOf(d) == nameOf(item) }) {
				found[key] = map[string]any{}
			}
		}
	}
	return found
}

func nameOf(item any) string {
	object, _ := item.(map[string]any)
	name, _ := object["name"].(string)
	return name
}
