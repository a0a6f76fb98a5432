package kinds

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/purser/purser/payload"
)

// Decode returns what is to be applied for m, and the fields left out of it.
//
// Server-side apply refuses what the CVO's handlers let pass, so this drops the
// fields that the Go type or the CRD lacks, and adds the row's implied ones. It
// is no round trip through the Go type, which would also drop a stated false or
// empty list, and with it our claim to the field. A value of the wrong type is
// left for the server to refuse.
func (k *Kind) Decode(m *payload.Manifest, definitions Definitions) (content map[string]any, dropped []Path) {
	_ = kjson.Unmarshal(m.JSON(), &content) // every manifest is a JSON object
	problems := k.CheckFields(m)
	if crds := definitions.Of(m); k.Type == nil && crds != nil {
		pruned, _ := crds[0].Check(m)
		problems = append(problems, pruned...)
	}
	for _, problem := range problems {
		if problem.Want == "" && remove(content, problem.Path) {
			dropped = append(dropped, problem.Path)
		}
	}
	for field, value := range k.Implied {
		if valueAt(content, field) == nil {
			path := strings.Split(field, ".")
			_ = unstructured.SetNestedField(content, value, path...) // fails only below a value of the wrong type
		}
	}
	if k.Type != nil && k.Health != HealthCRD {
		keepLastVariables(content)
	}
	return content, dropped
}

// remove deletes the field at path, and reports whether it was there.
func remove(value any, path Path) bool {
	switch value := value.(type) {
	case object:
		child, ok := value[path[0]]
		if len(path) > 1 {
			return remove(child, path[1:])
		}
		delete(value, path[0])
		return ok
	case []any:
		i, err := strconv.Atoi(path[0])
		return err == nil && len(path) > 1 && i < len(value) && remove(value[i], path[1:])
	}
	return false
}

// keepLastVariables drops each environment variable that a later one replaces:
// a pod takes a repeated name, but server-side apply does not.
func keepLastVariables(value any) {
	switch value := value.(type) {
	case object:
		for _, child := range value {
			keepLastVariables(child)
		}
		env, _ := value["env"].([]any)
		for i := len(env) - 2; i >= 0; i-- {
			if slices.ContainsFunc(env[i+1:], func(later any) bool { return nameOf(later) == nameOf(env[i]) }) {
				env = slices.Delete(env, i, i+1)
				value["env"] = env
			}
		}
	case []any:
		for _, item := range value {
			keepLastVariables(item)
		}
	}
}
