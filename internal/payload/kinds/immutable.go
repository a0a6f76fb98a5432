package kinds

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/payload"
)

// Immutable is a field that the server refuses to change.
type Immutable struct {
	Path string
	// Default is what the server fills in, as JSON decodes it.
	Default any
	// KeptIfAbsent reports that an update without the field keeps its value.
	KeptIfAbsent bool
	// Unwritten reports that the CVO sets the field only when it creates the object.
	Unwritten bool
	// Merged reports a map in which the CVO keeps the keys that a manifest lacks.
	Merged bool
	// Allocated reports a value that the server picks, and keeps by itself.
	Allocated bool
	// Only, if set, says for which changes the field is immutable.
	Only func(before, after object) bool
}

// sealed are the fields that "immutable: true" locks, itself included.
func sealed(fields ...string) []Immutable {
	var list []Immutable
	for _, field := range append(fields, "immutable") {
		list = append(list, Immutable{Path: field, KeptIfAbsent: true, Only: isSealed})
	}
	return list
}

func isSealed(before, _ object) bool { return before["immutable"] == true }

// notSuspended holds unless the Job may be one that never started, whose
// scheduling and resources can still change.
func notSuspended(before, _ object) bool { return valueAt(before, "spec.suspend") != true }

func notIndexed(before, _ object) bool { return valueAt(before, "spec.completionMode") != "Indexed" }

// ImmutableChanges returns the immutable fields in which two manifests of one
// object of kind k differ, and which the CVO would try to write.
func (k *Kind) ImmutableChanges(before, after *payload.Manifest) []Path {
	if k.Immutable == nil {
		return nil
	}
	old, updated := objectOf(before), objectOf(after)
	if k.keepNested != nil {
		k.keepNested(updated, old)
	}
	var changed []Path
	for _, field := range k.Immutable {
		if field.Only != nil && !field.Only(old, updated) {
			continue
		}
		field.keep(updated, old)
		was, is := field.valueIn(old), field.valueIn(updated)
		if !field.Unwritten && slices.ContainsFunc(document.Differences(was, is, document.ByIndex), significant) {
			changed = append(changed, strings.Split(field.Path, "."))
		}
	}
	return changed
}

// KeepUnwritten gives desired the live values of the immutable fields that the
// CVO would leave alone, so that they cannot fail an update.
func (k *Kind) KeepUnwritten(desired, live map[string]any) {
	if k.keepNested != nil {
		k.keepNested(desired, live)
	}
	for _, field := range k.Immutable {
		if field.Only == nil || field.Only(live, desired) {
			field.keep(desired, live)
		}
	}
}

// The fields of a pod template that the CVO's handlers do not list, and so set only when they create the object.
var (
	unwrittenInPod = []string{
		"activeDeadlineSeconds", "automountServiceAccountToken", "dnsConfig", "enableServiceLinks", "hostAliases",
		"hostIPC", "hostPID", "hostname", "imagePullSecrets", "nodeName", "runtimeClassName", "schedulerName",
		"subdomain", "topologySpreadConstraints",
	}
	unwrittenInContainer = []string{
		"imagePullPolicy", "lifecycle", "startupProbe", "stdin", "stdinOnce", "terminationMessagePath",
		"terminationMessagePolicy", "tty", "volumeDevices",
	}
)

func keepUnwrittenInPod(desired, live object) {
	wanted, _ := valueAt(desired, "spec.template.spec").(object)
	current, _ := valueAt(live, "spec.template.spec").(object)
	copyFields(wanted, current, unwrittenInPod)
	for _, list := range []string{"containers", "initContainers"} {
		containers, _ := wanted[list].([]any)
		existing, _ := current[list].([]any)
		for _, container := range containers {
			if i := slices.IndexFunc(existing, func(other any) bool { return nameOf(other) == nameOf(container) }); i >= 0 {
				copyFields(container, existing[i], unwrittenInContainer)
			}
		}
	}
}

// copyFields makes the named fields of one object those of another, absent ones included.
func copyFields(to, from any, names []string) {
	target, _ := to.(object)
	source, _ := from.(object)
	for _, name := range names {
		delete(target, name)
		if value, ok := source[name]; ok && target != nil {
			target[name] = value
		}
	}
}

func (f Immutable) keep(desired, live object) {
	path := strings.Split(f.Path, ".")
	want, have := valueAt(desired, f.Path), valueAt(live, f.Path)
	switch {
	case want == nil && (f.Allocated || reflect.DeepEqual(have, f.Default)):
	case f.Unwritten && have == nil:
		unstructured.RemoveNestedField(desired, path...)
	case have == nil:
	case f.Unwritten, want == nil && (f.KeptIfAbsent || f.Merged):
		_ = unstructured.SetNestedField(desired, have, path...) // fails only below a value of the wrong type
	case f.Merged:
		wanted, _ := want.(object)
		kept, _ := have.(object)
		for key, value := range kept {
			if wanted != nil && wanted[key] == nil {
				wanted[key] = value
			}
		}
	}
}

func (f Immutable) valueIn(o object) any {
	value := withoutBlanks(valueAt(o, f.Path))
	if isZero(value) {
		return f.Default
	}
	return value
}

// podDefaults are values that the server fills into a pod template, so that
// spelling one out, or no longer doing so, changes nothing.
var podDefaults = map[string]any{
	"dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30.0,
	"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "protocol": "TCP",
	"imagePullPolicy": "IfNotPresent", "defaultMode": 420.0,
}

// significant is false for an empty map or a default that only one side spells out.
func significant(d document.Difference) bool {
	if d.InA && d.InB {
		return true
	}
	value := d.A
	if d.InB {
		value = d.B
	}
	inner, isMap := value.(object)
	return (!isMap || len(inner) > 0) && !reflect.DeepEqual(value, podDefaults[d.Path[len(d.Path)-1]])
}

func isZero(value any) bool {
	inner, isMap := value.(object)
	return value == nil || value == "" || isMap && len(inner) == 0
}
