package adopt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/marks"
	"github.com/purser/purser/adopt/internal/webhook"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/manifest"
)

// Bundle is the CRDs and admission webhook configurations that are adopted
// together. It never changes, and is safe for concurrent use.
type Bundle struct {
	inputs []*input // the CRDs first, then by name
}

// input is one object of a bundle.
type input struct {
	pos    diag.Pos
	object *unstructured.Unstructured
	crd    *crd.CRD // nil for a webhook configuration
}

var errEmptyBundle = errors.New("the input contains no CRD and no webhook configuration")

// NewBundle makes a bundle of an installer's own objects, typed or
// unstructured, which it copies. Findings locate each at "objects[INDEX]".
func NewBundle(objects ...runtime.Object) (*Bundle, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(apiextensionsv1.AddToScheme(scheme), admissionv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	var manifests []*manifest.Manifest
	for i, object := range objects {
		name := fmt.Sprintf("objects[%d]", i)
		if v := reflect.ValueOf(object); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
			return nil, fmt.Errorf("%s is nil", name)
		}
		// Typed objects seldom have their kind filled in.
		kinds, _, err := scheme.ObjectKinds(object)
		if err != nil {
			return nil, fmt.Errorf("%s: %T is not a v1 CRD or webhook configuration", name, object)
		}
		object = object.DeepCopyObject()
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
		data, err := json.Marshal(object)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		file, err := manifest.Read(name, bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, file.Manifests...)
	}
	return NewBundleFromManifests(manifests...)
}

// NewBundleFromManifests makes a bundle of objects read from files. Any other
// kind of object is an error, and so are two different objects of one name.
// Whatever an object picked up on a cluster, such as its status, is dropped.
func NewBundleFromManifests(manifests ...*manifest.Manifest) (*Bundle, error) {
	if i := slices.Index(manifests, nil); i >= 0 {
		return nil, fmt.Errorf("manifests[%d] is nil", i)
	}
	inputs, errs := parallel.TryMap(manifests, newInput)
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	if len(inputs) == 0 {
		return nil, errEmptyBundle
	}
	slices.SortStableFunc(inputs, compareInputs)
	b := &Bundle{inputs: []*input{inputs[0]}}
	for _, in := range inputs[1:] {
		if last := b.inputs[len(b.inputs)-1]; compareInputs(last, in) != 0 {
			b.inputs = append(b.inputs, in)
		} else if !reflect.DeepEqual(last.object, in.object) {
			errs = append(errs, diag.Errorf(in.pos, "%s is defined differently at %s; keep one", in.object.GetName(),
				last.pos))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return b, nil
}

func compareInputs(a, b *input) int {
	return cmp.Or(cmp.Compare(a.object.GetKind(), b.object.GetKind()), cmp.Compare(a.object.GetName(), b.object.GetName()))
}

// Accepts reports whether m is of a kind that a bundle can hold: a CRD or an admission webhook
// configuration. It picks those out of a mixed stream, such as a provider's components file.
func Accepts(m *manifest.Manifest) bool {
	if m == nil {
		return false
	}
	switch m.ID.Kind {
	case crd.GVK.Kind:
		return m.ID.Group == crd.GVK.Group
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		return m.ID.Group == admissionv1.GroupName
	}
	return false
}

func newInput(m *manifest.Manifest) (*input, error) {
	in := &input{pos: m.Pos, object: &unstructured.Unstructured{}}
	if !Accepts(m) {
		return nil, diag.Errorf(m.Pos, "%s %q is not a CRD or webhook configuration; remove it from the input",
			m.ID.Kind, m.ID.Name)
	}
	if m.ID.Kind == crd.GVK.Kind {
		in.crd = &crd.CRD{}
	}
	var err error
	switch {
	case m.Version() != "v1":
		err = diag.Errorf(m.Locate("apiVersion"), "no cluster serves %q any more; convert the %s to v1", m.APIVersion,
			m.ID.Kind)
	case len(validation.IsDNS1123Subdomain(m.ID.Name)) > 0:
		err = diag.Errorf(m.Locate("metadata", "name"), "the name %q is not a valid DNS subdomain", m.ID.Name)
	case in.crd != nil:
		err = checkCRD(m)
	default:
		err = m.Decode(&webhook.Configuration{})
	}
	if err != nil {
		return nil, err
	}
	// Unlike m.Decode, this keeps large integers exact.
	if err := kjson.Unmarshal(m.JSON(), &in.object.Object); err != nil {
		return nil, &diag.PosError{Pos: m.Pos, Err: err}
	}
	marks.Strip(in.object)
	if in.crd != nil {
		*in.crd, err = crd.Of(in.object)
	}
	return in, err
}

// checkCRD checks what adoption relies on, and leaves the rest to the server.
func checkCRD(m *manifest.Manifest) error {
	var c crd.CRD
	if err := m.Decode(&c); err != nil {
		return err
	}
	if want := c.Spec.Names.Plural + "." + c.Spec.Group; c.Name() != want || !isCRDName(want) {
		return diag.Errorf(m.Locate("metadata", "name"),
			"%s must be named PLURAL.GROUP, with a dot in the group, but its spec gives %q", c.Name(), want)
	}
	stored := 0
	for i, v := range c.Spec.Versions {
		if len(validation.IsDNS1035Label(v.Name)) > 0 {
			return diag.Errorf(m.Locate("spec", "versions", strconv.Itoa(i), "name"), "%q is not a valid version name",
				v.Name)
		}
		if v.Storage {
			stored++
		}
	}
	if stored != 1 {
		return diag.Errorf(m.Locate("spec", "versions"), "%s must have one version with storage: true, not %d",
			c.Name(), stored)
	}
	return nil
}

// Objects returns copies of the bundle's objects: the CRDs first, then by name.
func (b *Bundle) Objects() []*unstructured.Unstructured {
	if b == nil {
		return nil
	}
	objects := make([]*unstructured.Unstructured, len(b.inputs))
	for i, in := range b.inputs {
		objects[i] = in.object.DeepCopy()
	}
	return objects
}

// crds returns the inputs that are CRDs, and webhooks the rest.
func (b *Bundle) crds() []*input {
	if n := slices.IndexFunc(b.inputs, func(in *input) bool { return in.crd == nil }); n >= 0 {
		return b.inputs[:n]
	}
	return b.inputs
}

func (b *Bundle) webhooks() []*input { return b.inputs[len(b.crds()):] }

// crd returns the CRD called name, or nil.
func (b *Bundle) crd(name string) *input {
	for _, in := range b.inputs {
		if in.crd != nil && in.crd.Name() == name {
			return in
		}
	}
	return nil
}

func (b *Bundle) crdNames() []string {
	var names []string
	for _, in := range b.crds() {
		names = append(names, in.crd.Name())
	}
	return names
}
