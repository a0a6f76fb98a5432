package kinds

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purser/purser/internal/text/suggest"
)

// Resource is an API group and the plural name of a resource in it, as RBAC names them.
type Resource struct{ Group, Name string }

// Resources is what is known of the resources of a cluster. Operators add more at run time.
type Resources struct {
	byGroup map[string][]string
	// complete has the groups to which nothing can be added.
	complete map[string]bool
	groups   []string
}

// otherResources are served by OpenShift's aggregated APIs or by operators that every cluster has, or exist only for authorization.
var otherResources = map[string]string{
	"":                                    "endpoints users groups userextras securitycontextconstraints",
	"apps.openshift.io":                   "deploymentconfigs",
	"authentication.k8s.io":               "userextras uids",
	"authorization.openshift.io":          "clusterroles clusterrolebindings roles rolebindings subjectaccessreviews resourceaccessreviews",
	"build.openshift.io":                  "builds buildconfigs buildlogs",
	"certificates.k8s.io":                 "signers",
	"config.openshift.io":                 "clusteroperators clusterversions imagecontentpolicies imagedigestmirrorsets imagetagmirrorsets",
	"image.openshift.io":                  "images imagesignatures imagestreamimages imagestreamimports imagestreammappings imagestreamtags imagetags registry",
	"machine.openshift.io":                "machines machinesets controlplanemachinesets",
	"metrics.k8s.io":                      "nodes pods",
	"monitoring.coreos.com":               "alertmanagers podmonitors probes prometheuses thanosrulers",
	"oauth.openshift.io":                  "oauthaccesstokens oauthauthorizetokens oauthclientauthorizations useroauthaccesstokens tokenreviews",
	"imageregistry.operator.openshift.io": "configs imagepruners",
	"ingress.operator.openshift.io":       "dnsrecords",
	"samples.operator.openshift.io":       "configs",
	"operator.openshift.io":               "clustercsidrivers dnses imagecontentsourcepolicies ingresscontrollers ingresses networks",
	"operators.coreos.com":                "catalogsources installplans operators subscriptions",
	"project.openshift.io":                "projects projectrequests",
	"quota.openshift.io":                  "appliedclusterresourcequotas clusterresourcequotas",
	"resource.k8s.io":                     "resourceclasses podschedulingcontexts",
	"route.openshift.io":                  "routes routers",
	"security.openshift.io":               "securitycontextconstraints rangeallocations",
	"template.openshift.io":               "templates templateinstances processedtemplates",
	"user.openshift.io":                   "groups identities useridentitymappings users",
	"machineconfiguration.openshift.io":   "machineconfigs machineconfigpools",
}

// RetiredGroup is the API group whose last resources moved to others in Kubernetes 1.22.
const RetiredGroup = "extensions"

// irregularPlurals are the kinds whose plural Kubernetes' own guess gets wrong.
var irregularPlurals = map[string]string{"Endpoints": "endpoints", "SecurityContextConstraints": "securitycontextconstraints"}

// Resources returns those of Kubernetes past and present, of OpenShift, and of the CRDs.
func (d Definitions) Resources() *Resources {
	r := &Resources{byGroup: map[string][]string{}, complete: map[string]bool{}}
	addKind := func(gvk schema.GroupVersionKind) {
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		if name, irregular := irregularPlurals[gvk.Kind]; irregular {
			plural.Resource = name
		}
		r.byGroup[gvk.Group] = append(r.byGroup[gvk.Group], plural.Resource)
	}
	for gvk := range builtIn() {
		if gvk.Group != RetiredGroup {
			addKind(gvk)
		}
		r.complete[gvk.Group] = true
	}
	for _, row := range All() {
		if d[GroupKind{row.GVK().Group, row.Name}] == nil {
			addKind(row.GVK())
		}
	}
	for group, names := range otherResources {
		r.byGroup[group] = append(r.byGroup[group], strings.Fields(names)...)
	}
	for kind, crds := range d {
		for _, crd := range crds {
			r.byGroup[kind.Group] = append(r.byGroup[kind.Group], crd.Identity.Names.Plural)
		}
	}
	r.groups = slices.Sorted(maps.Keys(r.byGroup))
	for group, names := range r.byGroup {
		slices.Sort(names)
		r.byGroup[group] = slices.Compact(names)
	}
	return r
}

// Has reports whether the resource is known.
func (r *Resources) Has(resource Resource) bool {
	_, found := slices.BinarySearch(r.byGroup[resource.Group], resource.Name)
	return found
}

// MayHave reports whether the resource is known, or could be added to its group at run time.
func (r *Resources) MayHave(resource Resource) bool {
	return r.Has(resource) || !r.complete[resource.Group]
}

// Meant returns the known resource that an unknown one is a near miss of: the name is misspelled or not the plural,
// the group is misspelled or cut short, or the resource is in a group that is easily taken for this one.
func (r *Resources) Meant(written Resource) (Resource, bool) {
	if r.Has(written) {
		return written, false
	}
	if r.byGroup[written.Group] == nil && !r.complete[written.Group] {
		return r.inNearGroup(written)
	}
	names := r.byGroup[written.Group]
	if name, found := nearResource(written.Name, names); found {
		return Resource{written.Group, name}, true
	}
	if !r.complete[written.Group] {
		return r.inRelatedGroup(written)
	}
	if suggest.IsTypo(written.Name, names) {
		name, _ := suggest.Nearest(written.Name, names)
		return Resource{written.Group, name}, true
	}
	// OpenShift once had its own resources in the core group, and has a configuration of the same name for some.
	if own := (Resource{strings.TrimSuffix(written.Name, "s") + ".openshift.io", written.Name}); r.Has(own) {
		return own, true
	}
	// Kubernetes' own groups come first.
	for _, complete := range []bool{true, false} {
		for _, group := range r.groups {
			other := Resource{group, written.Name}
			if r.complete[group] == complete && r.Has(other) {
				return other, true
			}
		}
	}
	return written, false
}

func nearResource(name string, known []string) (string, bool) {
	lower := strings.ToLower(name)
	for _, plural := range []string{lower + "s", lower + "es", strings.TrimSuffix(strings.TrimSuffix(lower, "s"), "y") + "ies"} {
		if slices.Contains(known, plural) {
			return plural, true
		}
	}
	return suggest.Slip(name, known)
}

func (r *Resources) inNearGroup(written Resource) (Resource, bool) {
	group, _, _ := strings.Cut(written.Group, "/") // an apiVersion in place of the group
	if group == "core" || group == "v1" {
		group = ""
	}
	for _, known := range r.groups {
		_, slipped := suggest.Slip(group, []string{known})
		rest, cutShort := strings.CutPrefix(known, group+".")
		near := group == known || slipped || cutShort && (!strings.Contains(group, ".") || rest == "io") ||
			r.complete[known] && group == known+".k8s.io"
		if meant := (Resource{known, written.Name}); near && (r.Has(meant) || written.Name == "*") {
			return meant, true
		}
	}
	return r.inRelatedGroup(written)
}

func (r *Resources) inRelatedGroup(written Resource) (Resource, bool) {
	for _, group := range r.groups {
		if meant := (Resource{group, written.Name}); r.Has(meant) && areRelated(written.Group, group) {
			return meant, true
		}
	}
	return written, false
}

// platformDomains end the names of the groups that every cluster has.
var platformDomains = []string{"k8s.io", "kubernetes.io", "openshift.io", "openshift.com", "coreos.com", "coreos.io"}

// areRelated reports groups that differ only in the platform's domain, or that are both for OpenShift's configuration.
func areRelated(a, b string) bool {
	configures := func(group string) bool {
		return group == "config.openshift.io" || strings.HasSuffix("."+group, ".operator.openshift.io")
	}
	nameA, domainA, _ := strings.Cut(a, ".")
	nameB, domainB, _ := strings.Cut(b, ".")
	return configures(a) && configures(b) ||
		nameA == nameB && slices.Contains(platformDomains, domainA) && (domainB == "" || slices.Contains(platformDomains, domainB))
}
