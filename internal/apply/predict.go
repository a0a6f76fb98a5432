package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purser/purser/internal/crdcheck"
)

// predict decides by dry run, as far as one can be trusted before the steps that s needs.
func (e *Engine) predict(ctx context.Context, s *step) error {
	var namespace, crd, role *step // those that have yet to be written
	for _, n := range s.needs {
		switch r := n.result; {
		case !r.Done() && (s.goesOn || r.gvk().Group == rbacGroup):
		case !r.Done() && (r.Live == nil || r.isCRD()):
			s.result = s.result.Hold(fmt.Sprintf("needs %s, which failed its dry run", r.Ref))
			return nil
		case r.isCRD():
			if r.Action == Created || n.changesCRDSpec() || r.Live != nil && established(r.Live) != nil {
				crd = n
			}
		case r.Action == Created && r.gvk().Group == rbacGroup:
			role = n
		case r.Action == Created:
			namespace = n
		}
	}
	if namespace != nil && crd == nil {
		// The server ignores the namespace of a cluster-scoped kind. Any error will come again.
		if res, err := e.resolve(ctx, s.result.gvk()); err == nil && !res.namespaced {
			namespace = nil
		}
	}
	first := cmp.Or(crd, namespace)
	err := e.decide(ctx, s, first == nil)
	s.decided = err == nil && first == nil
	switch {
	case first == nil && role != nil && lacksRole(err):
		// The server looks a binding's role up only for a user who may not bind every role.
		first = role
	case first == nil, err != nil && (crd == nil || !dependsOnCRD(err)):
		return err
	case crd != nil:
		if err := e.checkBeforeCRD(ctx, s, crd, namespace != nil); err != nil {
			return err
		}
	}
	if err != nil {
		s.result.Action = Changed
		if s.result.Live == nil {
			s.result.Action = Created
		}
	}
	if s.result.Wrote() {
		s.result.Reason = fmt.Sprintf("not tried, because %s must be written first", first.result.Ref)
	}
	return nil
}

// dependsOnCRD reports whether another definition of the object's kind could do away with err.
func dependsOnCRD(err error) bool {
	return IsNotServed(err) || breaksSchema(err) || apierrors.IsInvalid(err) || isAbsent(err)
}

// checkBeforeCRD refuses an object that would fail even once its CRD is written.
func (e *Engine) checkBeforeCRD(ctx context.Context, s, crd *step, newNamespace bool) error {
	r, id := &s.result, crdcheck.IdentifyObject(crd.Desired.Object)
	served := slices.ContainsFunc(id.Versions, func(v crdcheck.APIVersion) bool { return v.Served && v.Name == r.gvk().Version })
	if !served && crd.result.Wrote() {
		return fmt.Errorf("%s will not serve the version %s", crd.result.Ref, r.gvk().Version)
	}
	switch {
	case id.Scope == apiextensionsv1.ClusterScoped:
		r.Namespace = ""
		return nil
	case newNamespace || r.Live != nil:
		return nil
	case r.Namespace == "":
		return errNoNamespace
	}
	// Reading Namespaces is a permission that the write does not need, so a failed read proves nothing.
	if live, err := e.Get(ctx, Ref{APIVersion: "v1", Kind: "Namespace", Name: r.Namespace}); err == nil && live == nil {
		return apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, r.Namespace)
	}
	return nil
}

func lacksRole(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && isAbsent(err) && status.ErrStatus.Details.Group == rbacGroup
}
