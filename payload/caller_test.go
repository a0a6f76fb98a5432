package payload_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

func TestManifestBuiltByCallerIsSelectedLikeALoadedOne(t *testing.T) {
	for annotation, want := range map[string]bool{
		"release.openshift.io/feature-gate: Hover":               false,
		"release.openshift.io/feature-gate: -Hover":              true,
		"release.openshift.io/feature-set: TechPreviewNoUpgrade": false,
		"release.openshift.io/feature-set: Default":              true,
		"capability.openshift.io/name: Console":                  false,
		"capability.openshift.io/name: Build":                    true,
	} {
		target := payload.Target{BaselineCapabilities: "None", Capabilities: []string{"Build"}}
		s := selection(t, load(t, map[string]string{"a.yaml": configMap("a", annotation)}), target)
		loaded := s.All[0]
		built := &payload.Manifest{Manifest: &manifest.Manifest{ID: loaded.ID, Annotations: loaded.Annotations}}
		for _, cluster := range []*payload.Cluster{s.Cluster, {Target: target}} {
			if cluster.Includes(built) != want || !reflect.DeepEqual(cluster.Explain(built), s.Cluster.Explain(loaded)) {
				t.Errorf("%s: want included=%t, got %v", annotation, want, cluster.Explain(built))
			}
		}
	}
}

func TestInstallConfigMayNameAnUnlistedGate(t *testing.T) {
	p := load(t, map[string]string{"a.yaml": configMap("a", "release.openshift.io/feature-gate: HoverBoard"), "gates.yaml": `
apiVersion: config.openshift.io/v1
kind: FeatureGate
metadata:
  name: cluster
  annotations: {include.release.openshift.io/self-managed-high-availability: false-except-for-the-config-operator}
status: {featureGates: [{disabled: [{name: HoverBoard}]}]}`})
	for gate, accepted := range map[string]bool{"SomeKubernetesGate": true, "HoverBaord": false} {
		var target payload.Target
		config := "featureSet: CustomNoUpgrade\nfeatureGates: [HoverBoard=true, " + gate + "=true]"
		if err := target.UseInstallConfig("c", strings.NewReader(config)); err != nil {
			t.Fatal(err)
		}
		s, err := p.Select(target)
		if accepted != (err == nil) || accepted && names(s.Included) != "a" {
			t.Errorf("%s: got %+v, %v", gate, s, err)
		}
	}
}

// zeroValues returns the zero value and, for a pointer or a slice, those one level down.
func zeroValues(typ reflect.Type) []reflect.Value {
	values := []reflect.Value{reflect.Zero(typ)}
	if typ.Kind() == reflect.Pointer {
		values = append(values, reflect.New(typ.Elem()))
	}
	if typ.Kind() == reflect.Slice {
		values = append(values, reflect.Append(values[0], zeroValues(typ.Elem())...))
	}
	return values
}

func TestNilAndZeroValuesDoNotPanic(t *testing.T) {
	functions := map[string]reflect.Value{"Load": reflect.ValueOf(payload.Load)}
	for _, receiver := range []any{&payload.Payload{}, &payload.Manifest{}, &payload.Target{}, &payload.Cluster{}, &payload.Selection{}} {
		for method := range reflect.TypeOf(receiver).Methods() {
			if _, promoted := reflect.TypeFor[*manifest.Manifest]().MethodByName(method.Name); !promoted {
				functions[method.Type.In(0).String()+"."+method.Name] = method.Func
			}
		}
	}
	var call func(f reflect.Value, args []reflect.Value)
	call = func(f reflect.Value, args []reflect.Value) {
		if len(args) == f.Type().NumIn() || f.Type().IsVariadic() && len(args) == f.Type().NumIn()-1 {
			f.Call(args)
			return
		}
		for _, value := range zeroValues(f.Type().In(len(args))) {
			call(f, append(args, value))
		}
	}
	for name, f := range functions {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if cause := recover(); cause != nil {
					t.Error(cause)
				}
			}()
			call(f, nil)
		})
	}
}
