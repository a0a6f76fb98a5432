package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/payload"
)

// configNamespaces are the CVO's although no file of manifests/ defines them.
var configNamespaces = []string{"openshift-config", "openshift-config-managed"}

func cvoOwns(namespace string) bool {
	return namespace == cvoNamespace || slices.Contains(configNamespaces, namespace)
}

// foreignManifests tells the CVO's own manifests from the others that are shipped in its
// image, some of them under its name. Nothing marks them, so it goes by the
// component and the namespace, and for a cluster-scoped object by its ties.
type foreignManifests struct {
	// namespaces are the other ones that manifests/ defines.
	namespaces []string
	// roles has, for each ClusterRole that is bound, whether only for others' ServiceAccounts.
	roles map[string]bool
	// kinds has the CRD behind each "Kind.group" that is someone else's.
	kinds map[string]string
}

func findForeignManifests(own []*payload.Manifest) *foreignManifests {
	s := &foreignManifests{roles: map[string]bool{}, kinds: map[string]string{}}
	for _, m := range own {
		if ids.IsNamespace(m.ID) && !cvoOwns(m.ID.Name) {
			s.namespaces = append(s.namespaces, m.ID.Name)
		}
	}
	for _, m := range own {
		if binding, ok := asBinding(m); ok && binding.RoleRef.Kind == "ClusterRole" {
			only, seen := s.roles[binding.RoleRef.Name]
			s.roles[binding.RoleRef.Name] = (only || !seen) && s.whyNotOwn(m) != ""
		}
		if ids.IsCRD(m.ID) && s.whyNotOwn(m) != "" {
			id, _ := crdcheck.Identify(m.Decode) // a malformed CRD defines nothing
			s.kinds[id.Names.Kind+"."+id.Group] = m.ID.Name
		}
	}
	return s
}

// whyNotOwn returns why m is not the CVO's own, or nothing if it is.
func (s *foreignManifests) whyNotOwn(m *payload.Manifest) string {
	switch component := whyNotOwnFile(m.File); {
	case component != "":
		return component
	case ids.IsNamespace(m.ID) && !cvoOwns(m.ID.Name):
		return "the CVO does not own the namespace " + m.ID.Name
	case m.ID.Namespace != "" && !cvoOwns(m.ID.Namespace):
		return "the CVO does not own the namespace " + m.ID.Namespace
	case s.kinds[m.ID.Kind+"."+m.ID.Group] != "":
		return "its kind comes from " + s.kinds[m.ID.Kind+"."+m.ID.Group] + ", which is not the CVO's"
	case m.ID.Namespace != "" || ids.IsNamespace(m.ID):
		return ""
	}
	return cmp.Or(s.whyNamedAfter(m.File), s.whyNotOwnClusterWide(m))
}

// whyNotOwnFile does without Manifest.Component, which wants the prefix 0000: old payloads have 0001 too.
func whyNotOwnFile(name string) string {
	switch parts := strings.SplitN(name, "_", 4); {
	case len(parts) < 4:
		return "its file name does not contain the component " + cvoName
	case parts[2] != cvoName:
		return fmt.Sprintf("it belongs to the component %s, not to %s", parts[2], cvoName)
	}
	return ""
}

// whyNamedAfter looks for someone else's namespace in the name of a file of the CVO's.
func (s *foreignManifests) whyNamedAfter(name string) string {
	_, restOfName, _ := strings.Cut(name, cvoName)
	words := strings.NewReplacer("_", "-", ".", "-").Replace("-" + restOfName + "-")
	for _, namespace := range s.namespaces {
		if strings.Contains(words, "-"+strings.TrimPrefix(namespace, "openshift-")+"-") {
			return "its file is named after the namespace " + namespace + ", which the CVO does not own"
		}
	}
	return ""
}

func (s *foreignManifests) whyNotOwnClusterWide(m *payload.Manifest) string {
	if binding, ok := asBinding(m); ok && len(binding.Subjects) > 0 && !slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
		return subject.Kind != rbacv1.ServiceAccountKind || cvoOwns(subject.Namespace)
	}) {
		return "it binds only ServiceAccounts in namespaces that the CVO does not own"
	}
	if m.ID.Group == rbacv1.GroupName && m.ID.Kind == "ClusterRole" && s.roles[m.ID.Name] {
		return "only other components' bindings use it"
	}
	group := ids.DefinedGroup(m.ID)
	if ids.IsCRD(m.ID) && strings.HasSuffix(group, ".openshift.io") && group != "config.openshift.io" && group != "operator.openshift.io" {
		return "the CVO's APIs are not in the OpenShift group " + group
	}
	return ""
}

// asBinding reads a RoleBinding too, whose fields are the same.
func asBinding(m *payload.Manifest) (binding rbacv1.ClusterRoleBinding, ok bool) {
	ok = ids.IsBinding(m.ID) && m.Decode(&binding) == nil
	return binding, ok
}
