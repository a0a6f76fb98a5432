package extension

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/olm/bundle/render"
)

// These are OLMv1's labels, so that an extension keeps the objects that OLMv1 installed for it.
const (
	ownerKindLabel = "olm.operatorframework.io/owner-kind"
	ownerNameLabel = "olm.operatorframework.io/owner-name"
	ownerKind      = "ClusterExtension"
)

// labelValue fits a name into a label.
func labelValue(name string) string {
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	return fmt.Sprintf("%.46s-%.8x", name, sha256.Sum256([]byte(name)))
}

func ownerLabels(ext *olmv1.ClusterExtension) labels.Set {
	return labels.Set{ownerKindLabel: ownerKind, ownerNameLabel: labelValue(ext.Name)}
}

func markOwned(u *unstructured.Unstructured, ext *olmv1.ClusterExtension) error {
	own, _, err := unstructured.NestedNullCoercingStringMap(u.Object, "metadata", "labels")
	if err != nil {
		return errors.New("the value of a label must be a string; put it in quotes")
	}
	u.SetLabels(labels.Merge(own, ownerLabels(ext)))
	u.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: olmv1.GroupVersion.String(), Kind: ownerKind, Name: ext.Name, UID: ext.UID, Controller: new(true),
	}})
	return nil
}

// guard returns the check that an existing object must pass before it becomes desired.
func (p *pass) guard(desired *unstructured.Unstructured) func(live *unstructured.Unstructured) error {
	return func(live *unstructured.Unstructured) error {
		if err := checkOwner(live, p.ext); err != nil || desired.GetKind() != render.KindCRD || !enforcesCRDSafety(p.ext) {
			return err
		}
		return checkCRDUpgrade(live, desired)
	}
}

func checkOwner(live metav1.Object, ext *olmv1.ClusterExtension) error {
	owner, has := metav1.GetControllerOf(live), live.GetLabels()
	switch {
	case owner != nil && owner.Kind == ownerKind && owner.Name == ext.Name:
		return nil
	case owner != nil:
		return fmt.Errorf("it already exists, and belongs to %s %s", owner.Kind, owner.Name)
	case ownerLabels(ext).AsSelector().Matches(labels.Set(has)):
		return nil
	case has[ownerNameLabel] != "":
		return fmt.Errorf("it already exists, and belongs to %s %s", has[ownerKindLabel], has[ownerNameLabel])
	}
	return fmt.Errorf("it already exists, and is not managed by this ClusterExtension; delete it, or let the "+
		"ClusterExtension adopt it by adding the labels %s", ownerLabels(ext))
}

const disableCRDSafety = "spec.install.preflight.crdUpgradeSafety.enforcement: None"

func enforcesCRDSafety(ext *olmv1.ClusterExtension) bool {
	install := ext.Spec.Install
	return install == nil || install.Preflight == nil || install.Preflight.CRDUpgradeSafety == nil ||
		install.Preflight.CRDUpgradeSafety.Enforcement != olmv1.CRDUpgradeSafetyEnforcementNone
}

func checkCRDUpgrade(live, desired *unstructured.Unstructured) error {
	before, err := asCRD(live)
	if err != nil {
		return err
	}
	after, err := asCRD(desired)
	if err != nil {
		return err
	}
	var unsafe []string
	for _, change := range crdcheck.Compare(before, after) {
		unsafe = append(unsafe, change.String())
	}
	if len(unsafe) == 0 {
		return nil
	}
	return fmt.Errorf("the CRD upgrade safety check failed: %s (%s turns it off)", strings.Join(unsafe, "; "), disableCRDSafety)
}

func asCRD(u *unstructured.Unstructured) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	return crd, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, crd)
}
