package requirement_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/requirement"
)

// parse reads properties that are each written as a type, a space and a value.
func parse(properties ...string) *requirement.Bundle {
	var list []fbc.Property
	for _, p := range properties {
		propertyType, value, _ := strings.Cut(p, " ")
		list = append(list, fbc.Property{Type: propertyType, Value: []byte(value)})
	}
	return requirement.Parse(requirement.Properties(list))
}

const (
	api    = `{"group":"db.example.com","version":"v1","kind":"Database"}`
	hasAPI = `{"gvk":` + api + `}`
	isDB   = `{"package":{"packageName":"db","versionRange":"<2.0.0"}}`
	isWeb  = `{"package":{"packageName":"web","versionRange":">=0.0.0"}}`
	cel    = `{"cel":{"rule":"true"}}`
)

func compound(kind string, parts ...string) string {
	return `olm.constraint {"` + kind + `":{"constraints":[` + strings.Join(parts, ",") + `]}}`
}

func TestVerdicts(t *testing.T) {
	bundles := []*requirement.Bundle{
		parse(`olm.package {"packageName":"db","version":"2.0.0-rc.1"}`, "olm.gvk "+api, `olm.label {"label":"lts"}`),
		parse(`olm.package {"packageName":"db","version":"v2.0"}`, "olm.gvk "+api, "olm.gvk "+api),
		parse(`olm.package {"packageName":"web","version":"1.0.0"}`),
	}
	var index requirement.Index[int]
	for i, b := range bundles {
		index.Add(i, b)
	}
	// The verdict of each bundle: y for Met, n for Unmet, ? for NotEvaluated.
	for property, want := range map[string]string{
		`olm.package.required {"packageName":"db","versionRange":"<2.0.0"}`: "ynn",
		`olm.package.required {"PackageName":"db","versionrange":"2.0.x"}`:  "nyn",
		`olm.label.required {"label":"lts"}`:                                "ynn",
		"olm.gvk.required " + api:                                           "yyn",
		"olm.constraint " + cel:                                             "???",
		compound("all", isDB, hasAPI):                                       "ynn",
		compound("all", isDB, isWeb):                                        "nnn",
		compound("any", isWeb, isDB, hasAPI):                                "yyy",
		compound("not", isDB, isWeb):                                        "nyn",
		compound("all", cel, isDB):                                          "?nn",
		compound("any", cel, isDB):                                          "y??",
		compound("not", cel, isDB):                                          "n??",
	} {
		b := parse(property, property)
		if len(b.Requires) != 1 {
			t.Fatalf("%s: requires %v, invalid %v", property, b.Requires, b.Invalid)
		}
		var direct []byte
		for _, candidate := range bundles {
			direct = append(direct, "n?y"[b.Requires[0].MetBy(candidate)])
		}
		indexed := []byte("nnn")
		for i, verdict := range index.Candidates(b.Requires[0]) {
			indexed[i] = "n?y"[verdict]
		}
		if string(direct) != want || string(indexed) != want {
			t.Errorf("%s: got %s, and %s from the index; want %s", property, direct, indexed, want)
		}
	}
	if len(bundles[0].RepeatedAPIs()) != 0 || !slices.Equal(bundles[1].RepeatedAPIs(), bundles[0].APIs) {
		t.Error("only the second bundle repeats its API")
	}
}

func TestInvalid(t *testing.T) {
	for property, want := range map[string]string{
		`olm.package.required {"packageName":"db","versionRange":"^1.0.0"}`:            "does not parse",
		`olm.package.required {"packageName":"db"}`:                                    "does not parse",
		`olm.package.required {"packageName":"db","versionRange":"1.0.0 || || 2.0.0"}`: "nothing between",
		`olm.label.required {"label":1}`:                                               `"label" has the wrong type`,
		`olm.constraint {"failureMessage":"x"}`:                                        "has none of",
		`olm.constraint "x"`:                                                           "not a map",
		compound("any", `{"package":{"name":"db"}}`):                                   `0.package.name" is not known`,
		`olm.constraint {"cel":{"rule":"` + strings.Repeat("x", 128<<10) + `"}}`:       "at most 131072",
	} {
		if b := parse(property); len(b.Invalid) != 1 || !strings.Contains(b.Invalid[0].Error(), want) {
			t.Errorf("%.80s: got %v, want %q", property, b.Invalid, want)
		}
	}
}
