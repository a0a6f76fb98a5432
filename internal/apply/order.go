package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/crdcheck"
)

// Need is something that one object provides and others cannot exist without.
type Need struct{ kind, namespace, name string }

const rbacGroup = "rbac.authorization.k8s.io"

// Provides returns what u provides, if it is a Namespace, a CRD or a role.
func Provides(u *unstructured.Unstructured) (Need, bool) {
	switch ref := RefOf(u); {
	case ref.isCRD():
		id := crdcheck.IdentifyObject(u.Object)
		return Need{kind: ref.Kind, name: id.Names.Kind + "." + id.Group}, true
	case ref.is("", "Namespace"), ref.is(rbacGroup, "ClusterRole"):
		return Need{kind: ref.Kind, name: ref.Name}, true
	case ref.is(rbacGroup, "Role"):
		return Need{ref.Kind, ref.Namespace, ref.Name}, true
	}
	return Need{}, false
}

// Needs returns what u may need: its CRD, its Namespace and, for a binding,
// its role, which the server looks up for anyone who may not bind all roles.
func Needs(u *unstructured.Unstructured) []Need {
	ref := RefOf(u)
	if ref.isCRD() || ref.is("", "Namespace") {
		return nil
	}
	needs := []Need{
		{kind: "CustomResourceDefinition", name: ref.Kind + "." + ref.gvk().Group},
		{kind: "Namespace", name: ref.Namespace},
	}
	if ref.is(rbacGroup, "RoleBinding") || ref.is(rbacGroup, "ClusterRoleBinding") {
		var role Need
		role.kind, _, _ = unstructured.NestedString(u.Object, "roleRef", "kind")
		role.name, _, _ = unstructured.NestedString(u.Object, "roleRef", "name")
		if role.kind == "Role" {
			role.namespace = ref.Namespace
		}
		needs = append(needs, role)
	}
	return needs
}

// newSteps returns a step for each object, linked to those that it needs.
func newSteps(objects []Object) []*step {
	return newStepsInOrder(objects, func(int, int) bool { return true })
}

// newStepsInOrder links a step only to providers that precede it.
func newStepsInOrder(objects []Object, precedes func(provider, user int) bool) []*step {
	steps := make([]*step, len(objects))
	providers := map[Need][]int{}
	for i, o := range objects {
		steps[i] = newStep(o)
		if need, ok := Provides(o.Desired); ok && !o.Delete {
			providers[need] = append(providers[need], i)
		}
	}
	for i, s := range steps {
		for _, need := range Needs(s.Desired) {
			for _, p := range providers[need] {
				if !s.Delete && precedes(p, i) {
					s.needs = append(s.needs, steps[p])
				}
			}
		}
	}
	return steps
}

// The waves after those of ordinary objects, which need at most a role, its
// Namespace and nothing more.
const (
	// A webhook whose backend is part of the same plan could block the rest of it.
	admissionWave = iota + 4
	// What is dropped goes only when what replaces it is there: first the
	// webhooks, and last what other objects live in.
	deleteAdmissionWave
	deleteWave
	deleteProviderWave
	waveCount
)

func (s *step) wave() int {
	ref := s.result.Ref
	admission := ref.gvk().Group == "admissionregistration.k8s.io" || ref.is("apiregistration.k8s.io", "APIService")
	switch {
	case s.Delete && admission:
		return deleteAdmissionWave
	case s.Delete && (ref.isCRD() || ref.is("", "Namespace")):
		return deleteProviderWave
	case s.Delete:
		return deleteWave
	case admission:
		return admissionWave
	}
	wave := 0
	for _, n := range s.needs {
		wave = max(wave, n.wave()+1)
	}
	return wave
}

// waves groups steps so that each needs only those of earlier groups.
func waves(steps []*step) [waveCount][]*step {
	var all [waveCount][]*step
	for _, s := range steps {
		all[s.wave()] = append(all[s.wave()], s)
	}
	return all
}
