package validity

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/manifest"
)

// Rules checks the field "rules" of parent, for a Role if namespaced is set and else for a ClusterRole.
func Rules(parent Path, rules []rbacv1.PolicyRule, namespaced bool) []Refusal {
	var r refusals
	for i, rule := range rules {
		at := Item(parent, "rules", i)
		if len(rule.Verbs) == 0 {
			r.add(at.Child("verbs"), "is required")
		}
		switch {
		case len(rule.NonResourceURLs) > 0 && namespaced:
			r.add(at.Child("nonResourceURLs"), "is allowed only in a ClusterRole")
		case len(rule.NonResourceURLs) > 0:
			if len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0 {
				r.add(at.Child("nonResourceURLs"), "must not be in one rule with resources")
			}
		case len(rule.APIGroups) == 0:
			r.add(at.Child("apiGroups"), `is required; the core group is ""`)
		case len(rule.Resources) == 0:
			r.add(at.Child("resources"), "is required")
		}
	}
	return r
}

func (r *refusals) role(m *manifest.Manifest) {
	var role rbacv1.ClusterRole
	if m.Decode(&role) == nil {
		*r = append(*r, Rules(nil, role.Rules, m.ID.Kind == "Role")...)
	}
}

func (r *refusals) binding(m *manifest.Manifest) {
	var binding rbacv1.RoleBinding
	if m.Decode(&binding) != nil {
		return
	}
	clusterWide := m.ID.Kind == "ClusterRoleBinding"
	switch role := binding.RoleRef; {
	case role.Name == "":
		r.add(Path{"roleRef", "name"}, "is required")
	case role.Kind != "ClusterRole" && clusterWide:
		r.add(Path{"roleRef", "kind"}, "must be ClusterRole")
	case role.Kind != "ClusterRole" && role.Kind != "Role":
		r.add(Path{"roleRef", "kind"}, "must be Role or ClusterRole")
	case role.APIGroup != "" && role.APIGroup != rbacv1.GroupName:
		r.add(Path{"roleRef", "apiGroup"}, "must be %s", rbacv1.GroupName)
	}
	for i, subject := range binding.Subjects {
		at := Item(nil, "subjects", i)
		switch {
		case subject.Name == "":
			r.add(at.Child("name"), "is required")
		case subject.Kind == rbacv1.UserKind, subject.Kind == rbacv1.GroupKind:
			if subject.APIGroup != "" && subject.APIGroup != rbacv1.GroupName {
				r.add(at.Child("apiGroup"), "must be %s", rbacv1.GroupName)
			}
		case subject.Kind != rbacv1.ServiceAccountKind:
			r.add(at.Child("kind"), "must be ServiceAccount, User or Group")
		case subject.APIGroup != "":
			r.add(at.Child("apiGroup"), "must be empty for a ServiceAccount")
		case subject.Namespace == "" && clusterWide:
			r.add(at.Child("namespace"), "is required for a ServiceAccount")
		default:
			r.check(at.Child("name"), subject.Name, validation.IsDNS1123Subdomain(subject.Name))
		}
	}
}
