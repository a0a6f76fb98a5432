package annotation

import (
	"reflect"
	"strings"
	"testing"

	"github.com/purser/purser/manifest"
)

func crdWith(key, value string) Set {
	return Of(&manifest.Manifest{
		ID:          manifest.ID{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
		Annotations: map[string]string{key: value},
	})
}

func TestOnlySomeListsAreTrimmed(t *testing.T) {
	for _, tt := range []struct {
		key, value string
		want       Set
	}{
		{FeatureSetKey, "Default, OKD", Set{FeatureSets: []string{"Default", " OKD"}}},
		{FeatureSetKey, "", Set{FeatureSets: []string{""}}},
		{FeatureGateKey, " A ,, -B", Set{HasGates: true, Gates: []Gate{{"A", true}, {"B", false}}}},
		{FeatureGateKey, "", Set{HasGates: true}},
		{CapabilityKey, "A+ B", Set{Capabilities: []string{"A", " B"}}},
		{CapabilityKey, "", Set{}},
		{MajorVersionKey, "4, -5,", Set{Majors: Majors{Only: []uint64{4}, Except: []uint64{5}}}},
	} {
		if got := crdWith(tt.key, tt.value); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s=%q: got %+v, want %+v", tt.key, tt.value, got, tt.want)
		}
	}
}

func FuzzConditions(f *testing.F) {
	for _, seed := range []string{"A,-B", " 4, -5 ,", "--A", "4,-4", "99999999999999999999"} {
		f.Add(seed, uint64(4))
	}
	f.Fuzz(func(t *testing.T, list string, version uint64) {
		gates := crdWith(FeatureGateKey, list).Gates
		var items []string
		for _, gate := range gates {
			items = append(items, map[bool]string{false: "-"}[gate.Enabled]+gate.Name)
		}
		if again := crdWith(FeatureGateKey, strings.Join(items, " , ")).Gates; !reflect.DeepEqual(gates, again) {
			t.Errorf("gates %v read back as %v", gates, again)
		}
		if once, twice := crdWith(MajorVersionKey, list), crdWith(MajorVersionKey, list+","+list); once.Majors.Allow(version) != twice.Majors.Allow(version) {
			t.Errorf("repeating %q changes whether it allows %d", list, version)
		}
	})
}
