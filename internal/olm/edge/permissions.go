package edge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Permission is something that an operator may do.
type Permission struct {
	// ClusterWide is false for what applies only in the namespaces that the operator watches.
	ClusterWide bool   `json:"clusterWide"`
	APIGroup    string `json:"apiGroup,omitempty"`
	Resource    string `json:"resource,omitempty"`
	// ResourceName limits the permission to one object.
	ResourceName   string   `json:"resourceName,omitempty"`
	NonResourceURL string   `json:"nonResourceURL,omitempty"`
	Verbs          []string `json:"verbs,omitempty"`
	// Role names a role that the bundle binds and does not ship, as in "ClusterRole view". It has no verbs.
	Role string `json:"role,omitempty"`
}

func (p Permission) String() string {
	where := "in its namespaces"
	if p.ClusterWide {
		where = "cluster-wide"
	}
	if p.Role != "" {
		return fmt.Sprintf("whatever the %s allows, %s", p.Role, where)
	}
	what := cmp.Or(p.NonResourceURL, strings.TrimSuffix(p.Resource+"."+p.APIGroup, "."))
	if p.ResourceName != "" {
		what += " named " + p.ResourceName
	}
	return fmt.Sprintf("%s on %s, %s", strings.Join(p.Verbs, ", "), what, where)
}

// grant is a rule, or the name of a role whose rules are not known.
type grant struct {
	rbacv1.PolicyRule
	role        string
	clusterWide bool
}

// grants returns what the CSV asks for, and what the bundle's own bindings give to anyone.
func (b *Bundle) grants() []grant {
	if b.csv == nil {
		return nil
	}
	var grants []grant
	add := func(rules []rbacv1.PolicyRule, clusterWide bool) {
		for _, rule := range rules {
			grants = append(grants, grant{PolicyRule: rule, clusterWide: clusterWide})
		}
	}
	for _, p := range b.csv.Spec.Install.Spec.Permissions {
		add(p.Rules, false)
	}
	for _, p := range b.csv.Spec.Install.Spec.ClusterPermissions {
		add(p.Rules, true)
	}
	roles := map[string][]rbacv1.PolicyRule{}
	for _, m := range b.others {
		var role permission
		if (m.ID.Kind == "Role" || m.ID.Kind == "ClusterRole") && m.Decode(&role) == nil && len(role.Rules) > 0 {
			roles[m.ID.Kind+" "+m.ID.Name] = role.Rules
		}
	}
	for _, m := range b.others {
		field, role := immutableField(m)
		switch clusterWide := m.ID.Kind == "ClusterRoleBinding"; {
		case field != "roleRef":
		case roles[role] != nil:
			add(roles[role], clusterWide)
		default:
			grants = append(grants, grant{role: role, clusterWide: clusterWide})
		}
	}
	return grants
}

// target is a Permission without its verbs.
type target struct {
	clusterWide                      bool
	group, resource, name, url, role string
}

func (g grant) targets() []target {
	if g.role != "" {
		return []target{{clusterWide: g.clusterWide, role: g.role}}
	}
	var targets []target
	for _, url := range g.NonResourceURLs {
		targets = append(targets, target{clusterWide: g.clusterWide, url: url})
	}
	names := g.ResourceNames
	if len(names) == 0 {
		names = []string{""}
	}
	for _, group := range g.APIGroups {
		for _, resource := range g.Resources {
			for _, name := range names {
				targets = append(targets, target{clusterWide: g.clusterWide, group: group, resource: resource, name: name})
			}
		}
	}
	return targets
}

// allows matches as Kubernetes' authorizer does.
func (g grant) allows(t target, verb string) bool {
	has := func(list []string, value string) bool {
		return slices.Contains(list, value) || slices.Contains(list, "*")
	}
	switch {
	case t.clusterWide && !g.clusterWide:
		return false
	case t.role != "":
		return t.role == g.role
	case !has(g.Verbs, verb):
		return false
	case t.url != "":
		return slices.ContainsFunc(g.NonResourceURLs, func(url string) bool {
			prefix, wild := strings.CutSuffix(url, "*")
			return url == t.url || wild && strings.HasPrefix(t.url, prefix)
		})
	}
	_, subresource, isSub := strings.Cut(t.resource, "/")
	return has(g.APIGroups, t.group) &&
		(has(g.Resources, t.resource) || isSub && slices.Contains(g.Resources, "*/"+subresource)) &&
		(len(g.ResourceNames) == 0 || slices.Contains(g.ResourceNames, t.name))
}

// NewPermissions returns what to may do and from may not, cluster-wide permissions first. It does not tell
// ServiceAccounts apart.
func NewPermissions(from, to *Bundle) []Permission {
	had := from.grants()
	verbs := map[target][]string{}
	for _, g := range to.grants() {
		if g.role != "" {
			g.Verbs = []string{""}
		}
		for _, t := range g.targets() {
			for _, verb := range g.Verbs {
				if !slices.ContainsFunc(had, func(old grant) bool { return old.allows(t, verb) }) {
					verbs[t] = append(verbs[t], verb)
				}
			}
		}
	}
	order := func(t target) string {
		return fmt.Sprint(!t.clusterWide, " ", t.role, " ", t.group, " ", t.resource, " ", t.name, " ", t.url)
	}
	added := []Permission{}
	for _, t := range slices.SortedFunc(maps.Keys(verbs), func(a, b target) int { return cmp.Compare(order(a), order(b)) }) {
		p := Permission{ClusterWide: t.clusterWide, APIGroup: t.group, Resource: t.resource,
			ResourceName: t.name, NonResourceURL: t.url, Role: t.role}
		if t.role == "" {
			p.Verbs = slices.Compact(slices.Sorted(slices.Values(verbs[t])))
		}
		added = append(added, p)
	}
	return added
}
