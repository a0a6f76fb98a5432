package kinds

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/payload"
)

const rbacGroup = rbacv1.GroupName

func (r *refusals) role(m *payload.Manifest) {
	var role rbacv1.ClusterRole
	if m.Decode(&role) != nil {
		return
	}
	for i, rule := range role.Rules {
		at := item(nil, "rules", i)
		if len(rule.Verbs) == 0 {
			r.add(at.Child("verbs"), "is required")
		}
		switch {
		case len(rule.NonResourceURLs) > 0 && m.ID.Kind == "Role":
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
}

func (r *refusals) binding(m *payload.Manifest) {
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
	case role.APIGroup != "" && role.APIGroup != rbacGroup:
		r.add(Path{"roleRef", "apiGroup"}, "must be %s", rbacGroup)
	}
	for i, subject := range binding.Subjects {
		at := item(nil, "subjects", i)
		switch {
		case subject.Name == "":
			r.add(at.Child("name"), "is required")
		case subject.Kind == rbacv1.UserKind, subject.Kind == rbacv1.GroupKind:
			if subject.APIGroup != "" && subject.APIGroup != rbacGroup {
				r.add(at.Child("apiGroup"), "must be %s", rbacGroup)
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
