package depend

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/payload"
)

// Outgrows reports whether old, an earlier release's manifest of the needed object, lacks
// something that m needs from current: the version of a CRD, a binding's subject, or a role's rule.
func (w Wait) Outgrows(m, old, current *payload.Manifest) bool {
	switch {
	case w.Reason == Storage && ids.IsCRD(w.Needed):
		return !serves(old, m.Version()) && serves(current, m.Version())
	case w.Reason != Permission:
		return false
	case ids.IsBinding(w.Needed):
		return !slices.Contains(readBinding(old).accounts, w.account)
	}
	granted := readRules(old)
	return slices.ContainsFunc(readRules(current), func(rule rbacv1.PolicyRule) bool { return !covers(granted, rule) })
}

func serves(m *payload.Manifest, version string) bool {
	crd, err := kinds.NewCRD(m)
	return err != nil || crd.Serves(version)
}

func readRules(m *payload.Manifest) []rbacv1.PolicyRule {
	var role struct {
		Rules []rbacv1.PolicyRule `json:"rules"`
	}
	_ = m.Decode(&role)
	return role.Rules
}

// covers reports whether the granted rules, between them, allow all that wanted does on resources.
func covers(granted []rbacv1.PolicyRule, wanted rbacv1.PolicyRule) bool {
	allows := func(list []string, value string) bool {
		return slices.Contains(list, value) || slices.Contains(list, "*")
	}
	names := wanted.ResourceNames
	if len(names) == 0 {
		names = []string{""} // stands for all names
	}
	for _, group := range wanted.APIGroups {
		for _, resource := range wanted.Resources {
			for _, verb := range wanted.Verbs {
				for _, name := range names {
					if !slices.ContainsFunc(granted, func(rule rbacv1.PolicyRule) bool {
						return allows(rule.APIGroups, group) && allows(rule.Resources, resource) && allows(rule.Verbs, verb) &&
							(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, name))
					}) {
						return false
					}
				}
			}
		}
	}
	return true
}
