package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// definitions knows which objects exist on some cluster, and who names them.
type definitions struct {
	*pass
	// providers has the manifests that make each object, and known the objects that need none.
	providers map[manifest.ID][]*payload.Manifest
	known     map[manifest.ID]bool
	// names has the names by an ID without one, and namespaces the namespaces likewise.
	names, namespaces map[manifest.ID][]string
	// named has the objects that some reference of a kind names.
	named map[use]bool
	// granted has the ServiceAccounts that something gives permissions to.
	granted map[manifest.ID]bool
	// own has the objects that a component both defines and names, by their kind.
	own map[componentKind][]manifest.ID
	// workloads has each component's.
	workloads   map[string][]*payload.Manifest
	selectables selectables
}

type use struct {
	kind   *referenceKind
	target manifest.ID
}

type componentKind struct {
	component string
	reference *referenceKind
	kind      string
}

func (p *pass) indexDefinitions() *definitions {
	d := &definitions{
		pass: p, providers: map[manifest.ID][]*payload.Manifest{}, known: map[manifest.ID]bool{},
		names: map[manifest.ID][]string{}, namespaces: map[manifest.ID][]string{},
		named: map[use]bool{}, own: map[componentKind][]manifest.ID{}, workloads: map[string][]*payload.Manifest{},
		granted: map[manifest.ID]bool{}, selectables: p.selectables(),
	}
	index := func(id manifest.ID) {
		if !d.has(id) {
			d.names[renamed(id, "")] = append(d.names[renamed(id, "")], id.Name)
			d.namespaces[moved(id, "")] = append(d.namespaces[moved(id, "")], id.Namespace)
		}
	}
	for _, id := range wellKnown() {
		index(id)
		d.known[id] = true
	}
	for _, m := range filter(p.Manifests, creates) {
		for _, id := range append(slices.Clip(p.facts[m].defines), p.crds.Identity(m)) {
			index(id)
			d.providers[id] = append(d.providers[id], m)
		}
		if p.facts[m].pod != nil {
			d.workloads[p.componentOf(m)] = append(d.workloads[p.componentOf(m)], m)
		}
	}
	for _, m := range p.Manifests {
		for _, ref := range p.facts[m].references {
			if ref.kind == grantee {
				d.granted[ref.target] = true
			}
			key := componentKind{p.componentOf(m), ref.kind, ref.target.Kind}
			if u := (use{ref.kind, ref.target}); !d.named[u] {
				d.named[u] = true
				if d.definesItself(m, ref.target) {
					d.own[key] = append(d.own[key], ref.target)
				}
			}
		}
	}
	return d
}

func renamed(id manifest.ID, name string) manifest.ID {
	id.Name = name
	return id
}

func moved(id manifest.ID, namespace string) manifest.ID {
	id.Namespace = namespace
	return id
}

func (d *definitions) has(id manifest.ID) bool {
	return d.providers[id] != nil || d.known[id] || slices.Contains(inEveryNamespace[id.Kind], id.Name)
}

// definesItself reports whether the component of m defines the object.
func (d *definitions) definesItself(m *payload.Manifest, id manifest.ID) bool {
	return slices.ContainsFunc(d.providers[id], func(other *payload.Manifest) bool { return d.componentOf(other) == d.componentOf(m) })
}

// evidence returns the best reason to think that nothing makes the object at run time either.
func (d *definitions) evidence(m *payload.Manifest, ref reference) (clue, bool) {
	target := ref.target
	if ref.kind == ownNamespace && d.crds.Identity(m).Namespace == "" ||
		target.Namespace == "" && slices.Contains([]string{"ServiceAccount", "ConfigMap", "Secret", "Role", "Service"}, target.Kind) {
		return clue{}, false // the namespace is ignored, or its absence is an error of its own
	}
	if meant, found := d.meant(m, ref); found {
		return clue{text: fmt.Sprintf("did you mean %s?", ids.Short(meant)), seen: d.providers[meant]}, true
	}
	if ref.kind == ownNamespace && d.lacksHome(m) {
		return clue{text: "it is named after this workload, which cannot make it"}, true
	}
	if ref.kind.usual == nil {
		return clue{}, false
	}
	if markers := d.variants[target]; len(markers) > 0 && ref.kind != grantee {
		return clue{text: "it is only deleted, at " + markers[0].Pos.String(), seen: markers}, true
	}
	if c, found := d.lackingCertificate(m, ref); found {
		return c, true
	}
	if ref.kind.usual(d, m, ref) {
		return clue{text: "this component would be the one to ship it"}, true
	}
	return clue{}, false
}

// meant returns an object that exists, and that the reference misses narrowly.
func (d *definitions) meant(m *payload.Manifest, ref reference) (manifest.ID, bool) {
	target, names := ref.target, d.names[renamed(ref.target, "")]
	if name, found := suggest.Slip(target.Name, slices.Concat(names, inEveryNamespace[target.Kind])); found {
		return renamed(target, name), true
	}
	for _, namespace := range d.namespaces[moved(target, "")] {
		other := moved(target, namespace)
		_, misspelled := suggest.Slip(target.Namespace, []string{namespace})
		// Many components have a ConfigMap or a Role of the same name, but a ServiceAccount is named after its own.
		if misspelled || d.known[other] || d.definesItself(m, other) || target.Kind == "ServiceAccount" && ref.kind != podAccount {
			return other, true
		}
	}
	if ref.kind == grantedRole {
		other := manifest.ID{Group: rbacGroup, Kind: "ClusterRole", Name: target.Name}
		if target.Kind == "ClusterRole" {
			other.Kind, other.Namespace = "Role", m.ID.Namespace
		}
		if d.known[other] || d.definesItself(m, other) {
			return other, true
		}
	}
	// A looser likeness will do for an object of the same component that nothing else uses in this way.
	for _, name := range names {
		other := renamed(target, name)
		if target.Kind == "ServiceAccount" && d.known[other] && strings.HasPrefix(name, target.Name+"-") {
			return other, true
		}
		if ref.kind.usual == nil || d.named[use{ref.kind, other}] || !d.definesItself(m, other) {
			continue
		}
		if alike(target.Name, name) || name == m.ID.Name && (ref.kind == grantedRole || ref.kind == podAccount) {
			return other, true
		}
	}
	return manifest.ID{}, false
}

// lacksHome reports a workload whose undefined namespace is named after it, and so is no other component's to ship.
// Only a release with the CVO's own Namespace is taken to be complete enough. A deleted one is for missing-dependency.
func (d *definitions) lacksHome(m *payload.Manifest) bool {
	stem := func(name string) string {
		return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "openshift-"), "cluster-"), "-operator")
	}
	namespace := ids.Namespace(m.ID.Namespace)
	return d.facts[m].pod != nil && stem(m.ID.Name) == stem(namespace.Name) && d.variants[namespace] == nil &&
		!depend.MadeElsewhere(namespace, false) &&
		slices.ContainsFunc(d.providers[ids.Namespace("openshift-cluster-version")], func(m *payload.Manifest) bool { return m.Own })
}

var certificateName = regexp.MustCompile(`(^|-)(tls|certs?)($|-)`)

// lackingCertificate finds a Service of the pod that should ask the service CA for the Secret, and asks for none that is used.
func (d *definitions) lackingCertificate(m *payload.Manifest, ref reference) (clue, bool) {
	if ref.kind != podData || ref.target.Kind != "Secret" || !certificateName.MatchString(ref.target.Name) {
		return clue{}, false
	}
	for _, service := range d.servicesOf(m) {
		c := clue{
			text:   ids.Short(service.ID) + " selects the pods, but asks for no serving certificate",
			remedy: fmt.Sprintf("annotate the Service with %s: %s, unless something else creates the Secret", servingCertKey, ref.target.Name),
			seen:   []*payload.Manifest{service},
		}
		made := d.facts[service].defines
		if len(made) == 0 {
			return c, true
		}
		if !mountsSecret(d.facts[m].pod, made[0].Name) && !d.named[use{podData, made[0]}] {
			c.text = fmt.Sprintf("%s selects the pods, but asks for its serving certificate in %s", ids.Short(service.ID), made[0].Name)
			return c, true
		}
	}
	return clue{}, false
}

// alike reports names that differ in two letters, or in one word at either end. An operand
// and its operator often have such names, so that pair does not count.
func alike(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	prefix, hasPrefix := strings.CutSuffix(b, "-"+a)
	suffix, hasSuffix := strings.CutPrefix(b, a+"-")
	return len(a) > 5 && suggest.IsTypo(a, []string{b}) && !strings.ContainsAny(b[len(b)-1:], "0123456789") ||
		hasPrefix && !strings.Contains(prefix, "-") || hasSuffix && !strings.Contains(suffix, "-") && suffix != "operator"
}

func (d *definitions) always(*payload.Manifest, reference) bool { return true }

func (d *definitions) makesNamespace(m *payload.Manifest, name string) bool {
	return d.definesItself(m, coreID("Namespace", "", name))
}

// others counts the objects of the same kind that the component names in the same way, and defines.
func (d *definitions) others(m *payload.Manifest, ref reference) int {
	return len(d.own[componentKind{d.componentOf(m), ref.kind, ref.target.Kind}])
}

// definesSome reports whether the component of m defines any object of the kind and namespace of id.
func (d *definitions) definesSome(m *payload.Manifest, id manifest.ID) bool {
	return slices.ContainsFunc(d.names[renamed(id, "")], func(name string) bool { return d.definesItself(m, renamed(id, name)) })
}

func (d *definitions) isOnlyWorkload(m *payload.Manifest) bool {
	return !slices.ContainsFunc(d.workloads[d.componentOf(m)], func(other *payload.Manifest) bool { return other.ID != m.ID })
}

// usualAccount holds where a component has its own namespace or ServiceAccounts, or where the payload grants
// permissions to this one: an operator cannot make the one that it runs as.
func (d *definitions) usualAccount(m *payload.Manifest, ref reference) bool {
	return d.makesNamespace(m, ref.target.Namespace) || d.definesSome(m, ref.target) || d.granted[ref.target]
}

// usualData asks for more examples if the component has another workload, which could make the object.
// Secrets are not shipped but asked for, so one that the pods do not use says nothing of the others.
func (d *definitions) usualData(m *payload.Manifest, ref reference) bool {
	if !d.isOnlyWorkload(m) {
		return d.others(m, ref) >= 2
	}
	return d.others(m, ref) > 0 || ref.target.Kind == "ConfigMap" && d.definesSome(m, ref.target)
}

// usualSubject holds in a namespace in which the component ships workloads; one without any is its operand's. In a
// namespace that others make, the component must define its other subjects, and this one must not be named like
// the operand of one of them. A pod that runs as the same missing ServiceAccount is reported itself.
func (d *definitions) usualSubject(m *payload.Manifest, ref reference) bool {
	target := ref.target
	if !d.runsIn(m, target.Namespace) || d.named[use{podAccount, target}] {
		return false
	}
	return d.makesNamespace(m, target.Namespace) || d.others(m, ref) > 0 && !d.has(renamed(target, target.Name+"-operator"))
}

func (d *definitions) runsIn(m *payload.Manifest, namespace string) bool {
	return slices.ContainsFunc(d.workloads[d.componentOf(m)], func(w *payload.Manifest) bool { return w.ID.Namespace == namespace })
}

// usualRole holds for a role in the component's own namespace, or one that is named after its binding or after a
// ServiceAccount that it is bound to. Names that start with "system:" are mostly those of the API servers' own roles.
func (d *definitions) usualRole(m *payload.Manifest, ref reference) bool {
	isOwn := ref.target.Kind == "Role" && d.makesNamespace(m, ref.target.Namespace) ||
		ref.target.Name == m.ID.Name && !strings.HasPrefix(m.ID.Name, "system:")
	if isOwn && d.others(m, ref) > 0 {
		return true
	}
	return slices.ContainsFunc(d.facts[m].references, func(other reference) bool {
		name := other.target.Name
		return other.kind == grantee && d.definesItself(m, other.target) &&
			(ref.target.Name == name || strings.HasPrefix(ref.target.Name, name+"-") && d.others(m, ref) > 0)
	})
}

// usualService asks for several examples, since an operator often makes the server of a webhook that it ships.
func (d *definitions) usualService(m *payload.Manifest, ref reference) bool {
	return d.others(m, ref) >= 2
}
