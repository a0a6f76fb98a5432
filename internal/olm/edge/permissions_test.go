package edge

import (
	"fmt"
	"testing"
)

func TestNewPermissions(t *testing.T) {
	const own, wide = `resources: [pods], verbs: [get, list]}`, `resources: ["*"], verbs: [get]}`
	for name, c := range map[string]struct {
		old, updated []string
		want         string
	}{
		"nothing changes":      {nil, nil, "[]"},
		"a verb is dropped":    {nil, []string{"get, list", "get"}, "[]"},
		"a verb is added":      {nil, []string{"get, list", "watch, get, delete"}, "[delete, watch on pods, in its namespaces]"},
		"under a wildcard":     {nil, []string{own, own + ", {apiGroups: [apps], resources: [deployments], verbs: [get]}"}, "[]"},
		"a new wildcard":       {nil, []string{wide, `resources: ["*"], verbs: ["*"]}`}, "[* on *.apps, cluster-wide]"},
		"now cluster-wide":     {nil, []string{wide, wide + `, {apiGroups: [""], resources: [pods], verbs: [get]}`}, "[get on pods, cluster-wide]"},
		"a name is added":      {nil, []string{"[pods]", "[pods], resourceNames: [a]"}, "[]"},
		"a name is lifted":     {[]string{"[pods]", "[pods], resourceNames: [a]"}, nil, "[get, list on pods, in its namespaces]"},
		"a URL":                {nil, []string{wide, wide + ", {nonResourceURLs: [/metrics], verbs: [get]}"}, "[get on /metrics, cluster-wide]"},
		"another role is used": {nil, []string{"name: view", "name: edit"}, "[whatever the ClusterRole edit allows, in its namespaces]"},
	} {
		if got := fmt.Sprint(NewPermissions(end(t, "1.0.0", c.old...), end(t, "2.0.0", c.updated...))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
