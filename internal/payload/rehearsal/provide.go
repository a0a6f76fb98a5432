package rehearsal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// aggregatedKinds are those that OpenShift's own API servers serve in version v1, by group.
var aggregatedKinds = map[string][]string{
	"apps.openshift.io":          {"DeploymentConfig"},
	"authorization.openshift.io": {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
	"build.openshift.io":         {"Build", "BuildConfig"},
	"image.openshift.io":         {"Image", "ImageStream", "ImageStreamTag"},
	"oauth.openshift.io":         {"OAuthClient"},
	"project.openshift.io":       {"Project"},
	"route.openshift.io":         {"Route"},
	"security.openshift.io":      {"RangeAllocation"},
	"template.openshift.io":      {"Template", "TemplateInstance"},
	"user.openshift.io":          {"Group", "Identity", "User"},
}

// platformGroups are the endings of the groups that a release's components define for each other.
var platformGroups = []string{".openshift.io", ".coreos.com", ".k8s.io", ".x-k8s.io", ".metal3.io"}

// provide creates the namespaces and APIs that a real cluster would have from elsewhere.
func (c *cluster) provide(ctx context.Context, s *script, p *phase) error {
	var objects []apply.Object
	defined := map[manifest.ID]bool{}
	extended := map[*standIn]bool{}
	for _, m := range p.manifests() {
		id := p.crds.Identity(m)
		if m.Deletes() {
			id = manifest.ID{}
		}
		defined[id] = true
		namespace := ids.Namespace(id.Namespace)
		if id.Namespace != "" && !defined[namespace] && !c.present[namespace] && c.assumeNamespace(p, namespace, m) {
			c.present[namespace] = true
			objects = append(objects, apply.Object{CreateOnly: true, Desired: &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": namespace.Name},
			}}})
		}
		if api := c.assumeAPI(s, p, m); api != nil {
			extended[api] = true
		}
	}
	for api := range extended {
		crd, err := api.crd()
		if err != nil {
			return err
		}
		objects = append(objects, apply.Object{Desired: crd})
	}
	// What cannot be provided, such as a kind with an invalid name, shows as the failure of the manifest that needs it.
	c.engine.Converge(ctx, objects)
	return c.interrupted(ctx)
}

// assumeNamespace decides whether a namespace that m needs, and that no earlier manifest defines, exists.
func (c *cluster) assumeNamespace(p *phase, id manifest.ID, m *payload.Manifest) bool {
	switch {
	case depend.MadeElsewhere(id, p.hosted):
	case len(validation.IsDNS1123Label(id.Name)) > 0 || len(p.providers(id)) > 0:
		return false
	case p.version == "" && len(p.index.Providers(id)) == 0 && strings.HasPrefix(id.Name, "openshift-") &&
		!suggest.IsTypo(id.Name, p.namespaces()):
		// A component's directory uses the namespaces of other components.
	case p.old:
		c.findings.Report(assumed, p.unexplained(m, "the namespace "+id.Name, id.String()))
		return true
	default:
		return false
	}
	if !depend.InKubernetes(id) {
		c.namespacesAssumed = append(c.namespacesAssumed, id.Name)
	}
	return true
}

// namespaces returns those that the release defines for any cluster.
func (s *side) namespaces() []string {
	var names []string
	for _, m := range s.All {
		if m.ID == ids.Namespace(m.ID.Name) {
			names = append(names, m.ID.Name)
		}
	}
	return names
}

// isBuiltIn reports a kind that is Kubernetes' own, or claims to be.
func isBuiltIn(m *payload.Manifest) bool {
	return !strings.Contains(m.ID.Group, ".") || scheme.Scheme.IsGroupRegistered(m.ID.Group) ||
		m.ID.Group == apiextensionsv1.GroupName || m.ID.Group == "apiregistration.k8s.io"
}

// misspelt says why no cluster of the release serves m's kind, if that is certain.
func (s *side) misspelt(m *payload.Manifest) *kinds.UnsupportedError {
	var noAllowlist *kinds.Allowlist
	return noAllowlist.Unserved(m, s.crds, s.cvo)
}

const notServedHere = "not served by this version of Kubernetes"

// isBeyondServer reports a built-in API that the release's Kubernetes has, and this server lacks or has switched off.
func (p *phase) isBeyondServer(t *task) bool {
	return apply.IsNotServed(t.result.Err) && kinds.IsBuiltIn(t.Manifest) && p.misspelt(t.Manifest) == nil
}

// assumeAPI decides whether m's kind comes from outside the release, and returns its stand-in if that must be written.
func (c *cluster) assumeAPI(s *script, p *phase, m *payload.Manifest) *standIn {
	kind := kinds.GroupKind{Group: m.ID.Group, Kind: m.ID.Kind}
	api := c.standIns[kind]
	if isBuiltIn(m) || p.crds[kind] != nil || c.served[kind] || api != nil && slices.Contains(api.versions, m.Version()) ||
		m.Deletes() && !kinds.IsGeneric(m) {
		return nil
	}
	// A CRD that the release keeps from this cluster does not come from elsewhere, unless HyperShift removed it.
	definitions := definitionsOf(p.All, kind)
	withheld := len(definitions) > 0 && !slices.ContainsFunc(definitions, func(crd *kinds.CRD) bool {
		return p.Cluster.Includes(crd.Manifest, payload.RuleHosted, payload.RuleOverrides)
	})
	switch {
	case slices.Contains(aggregatedKinds[kind.Group], kind.Kind) && m.Version() == "v1":
	case len(p.providers(apiService(m))) > 0: // the release's own, which is withheld
	case p.misspelt(m) != nil:
		return nil
	case !withheld && (len(definitions) > 0 || kinds.Lookup(kinds.GVKOf(m)) != nil):
	case !withheld && p.version == "" && kinds.AnyVersion(kind.Group, kind.Kind) == nil &&
		slices.ContainsFunc(platformGroups, func(ending string) bool { return strings.HasSuffix(kind.Group, ending) }):
	case p.old:
		c.findings.Report(assumed, p.unexplained(m, "the kind "+kind.Kind+" in "+m.APIVersion, m.APIVersion+" "+kind.Kind))
	default:
		return nil
	}
	if api == nil {
		api = newStandIn(m, definitionsOf(s.after.All, kind))
		c.standIns[kind] = api
	}
	api.versions = append(api.versions, m.Version())
	return api
}

// apiService returns the identity of the APIService that would serve m's kind.
func apiService(m *payload.Manifest) manifest.ID {
	return manifest.ID{Group: "apiregistration.k8s.io", Kind: "APIService", Name: m.Version() + "." + m.ID.Group}
}

// definitionsOf returns the CRDs among manifests that define a kind.
func definitionsOf(manifests []*payload.Manifest, kind kinds.GroupKind) []*kinds.CRD {
	return kinds.Define(slices.DeleteFunc(slices.Clone(manifests), func(m *payload.Manifest) bool {
		return !strings.HasSuffix(m.ID.Name, "."+kind.Group)
	}))[kind]
}

// standIn is a CRD with no schema, in the place of an API that a bare server lacks.
type standIn struct {
	crdcheck.Identity
	versions []string
}

// newStandIn takes its names from the CRD that the new release may replace it with.
func newStandIn(m *payload.Manifest, later []*kinds.CRD) *standIn {
	api := &standIn{}
	if len(later) > 0 {
		api.Identity, _ = crdcheck.Identify(later[0].Manifest.Decode) // it was read this way before
		return api
	}
	plural, _ := meta.UnsafeGuessKindToResource(kinds.GVKOf(m))
	api.Group, api.Names.Kind, api.Names.Plural, api.Scope = m.ID.Group, m.ID.Kind, plural.Resource, apiextensionsv1.ClusterScoped
	if row := kinds.AnyVersion(m.ID.Group, m.ID.Kind); row != nil && row.Namespaced || row == nil && m.ID.Namespace != "" {
		api.Scope = apiextensionsv1.NamespaceScoped
	}
	return api
}

func (s *standIn) crd() (*unstructured.Unstructured, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        s.Names.Plural + "." + s.Group,
			Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a stand-in for a rehearsal"},
		},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{Group: s.Group, Names: s.Names, Scope: s.Scope},
	}
	for i, name := range s.versions {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: name, Served: true, Storage: i == 0, Schema: &apiextensionsv1.CustomResourceValidation{
				OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
			},
		})
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
	if err != nil {
		return nil, fmt.Errorf("make a stand-in for %s: %w", crd.Name, err)
	}
	return &unstructured.Unstructured{Object: content}, nil
}

// ahead returns the manifests that are applied before the CVO starts: those of the hosted bootstrap,
// and those that the installer renders, as far as an earlier manifest needs them.
func (p *phase) ahead() []*payload.Manifest {
	ahead := slices.Clone(p.bootstrap)
	if p.mode != rollout.Install {
		return ahead
	}
	needed := map[manifest.ID]bool{}
	for _, m := range p.Included {
		t := p.tasks[m]
		if t == nil || slices.Contains(p.bootstrap, m) {
			continue
		}
		if needed[t.id] && !m.Deletes() && depend.Rendered(m) {
			ahead, p.rendered = append(ahead, m), append(p.rendered, ids.Short(m.ID))
		}
		for _, w := range t.waits {
			needed[w.Needed] = needed[w.Needed] || w.Blocks(m)
		}
	}
	return ahead
}
