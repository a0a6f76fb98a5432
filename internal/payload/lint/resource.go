package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

var unknownResource = checker[*pass]{
	diag.Rule{ID: "unknown-resource", Severity: diag.Warning,
		Doc: "An RBAC rule grants nothing, because its group, resource or verb is a near miss of a known one, or its " +
			"resource is in a related group, as with `config.openshift.io` and `operator.openshift.io`. A name that is " +
			"merely unknown is no finding, since operators install CRDs at run time. It is a note if another rule of the " +
			"role grants what was meant. The `relatedObjects` of a ClusterOperator are checked in the same way."},
	func(p *pass) {
		known := p.crds.Resources()
		var found causes
		for _, m := range p.Manifests {
			if p.gets[m] == nil || m.Deletes() {
				continue
			}
			var misses []nearMiss
			if m.ID.Group == rbacGroup && strings.HasSuffix(m.ID.Kind, "Role") {
				misses = missesInRole(m, known)
			} else if m.ID.Kind == "ClusterOperator" {
				misses = missesInRelatedObjects(m, known)
			}
			for _, miss := range misses {
				f := diag.Finding{
					Pos: m.Locate(miss.path...), Object: m.ID.String() + " " + miss.written, Witness: configspace.Witness(*p.gets[m]),
					Remedy: "write " + miss.meant + " if that is needed, or else remove it",
				}
				problem := fmt.Sprintf("%s does not exist, so %s; did you mean %s?", miss.written, miss.effect, miss.meant)
				if miss.harmless {
					f.Severity, f.Remedy = diag.Note, "remove it; the role has "+miss.meant+" already"
				}
				found.addAbout(f, ids.Short(m.ID), problem)
			}
		}
		found.reportTo(p.report)
	},
}

// nearMiss is a name in an API that was meant to be another.
type nearMiss struct {
	path                   kinds.Path
	written, meant, effect string
	harmless               bool
}

func describeResource(r kinds.Resource) string {
	return fmt.Sprintf("the resource %q in the group %q", r.Name, r.Group)
}

const grantsNothing = "the rule grants nothing for it"

var (
	usualVerbs = []string{
		"approve", "attest", "bind", "create", "delete", "deletecollection", "escalate", "get", "impersonate", "list", "patch",
		"post", "proxy", "put", "sign", "update", "use", "watch",
	}
	usualSubresources = []string{"approval", "attach", "eviction", "exec", "finalizers", "log", "metrics", "portforward", "proxy", "scale", "status", "token"}
)

func missesInRole(m *payload.Manifest, known *kinds.Resources) []nearMiss {
	var role rbacv1.ClusterRole
	if m.Decode(&role) != nil {
		return nil
	}
	var misses []nearMiss
	for i, rule := range role.Rules {
		at := kinds.Path{"rules", strconv.Itoa(i)}
		for j, verb := range rule.Verbs {
			if meant, found := suggest.Slip(verb, usualVerbs); found {
				misses = append(misses, nearMiss{
					at.Child("verbs").Child(strconv.Itoa(j)), fmt.Sprintf("the verb %q", verb), strconv.Quote(meant), grantsNothing,
					slices.Contains(rule.Verbs, meant),
				})
			}
		}
		for j, resource := range rule.Resources {
			if written, meant, found := missInRule(rule, resource, known); found {
				granted := grants(role.Rules, meant, rule.Verbs)
				if granted && written.Group == kinds.RetiredGroup {
					continue // the rule is for an older Kubernetes
				}
				misses = append(misses, nearMiss{
					at.Child("resources").Child(strconv.Itoa(j)), describeResource(written), describeResource(meant), grantsNothing, granted,
				})
			}
		}
	}
	return misses
}

// missInRule judges one resource of a rule. A rule grants each of its resources in each
// of its groups, and is written so that most of those pairs do not exist.
func missInRule(rule rbacv1.PolicyRule, resource string, known *kinds.Resources) (written, meant kinds.Resource, found bool) {
	name, subresource, _ := strings.Cut(resource, "/")
	if subresource == "metrics" {
		return written, meant, false // a proxy in front of a metrics endpoint asks for whatever name it is configured with
	}
	for _, group := range rule.APIGroups {
		if group != rbacv1.APIGroupAll && !known.Has(kinds.Resource{Group: group, Name: name}) {
			continue
		}
		// The kubelet has subresources of its own, which are those of nodes.
		near, slipped := suggest.Slip(subresource, usualSubresources)
		return kinds.Resource{Group: group, Name: resource}, kinds.Resource{Group: group, Name: name + "/" + near}, slipped && name != "nodes"
	}
	for _, group := range rule.APIGroups {
		written = kinds.Resource{Group: group, Name: name}
		meant, found = known.Meant(written)
		// The resource may be one that an operator adds to another of the groups.
		wrongGroup := meant.Group != group && !known.MayHave(written)
		if !found || wrongGroup && slices.ContainsFunc(rule.APIGroups, func(other string) bool { return known.MayHave(kinds.Resource{Group: other, Name: name}) }) {
			continue
		}
		written.Name, meant.Name = resource, meant.Name+strings.TrimPrefix(resource, name)
		return written, meant, true
	}
	return written, meant, false
}

// grants reports whether the rules allow each of the verbs on the resource.
func grants(rules []rbacv1.PolicyRule, resource kinds.Resource, verbs []string) bool {
	covers := func(list []string, name string) bool {
		return slices.Contains(list, name) || slices.Contains(list, "*")
	}
	return !slices.ContainsFunc(verbs, func(verb string) bool {
		return !slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
			return covers(rule.APIGroups, resource.Group) && covers(rule.Resources, resource.Name) && covers(rule.Verbs, verb)
		})
	})
}

func missesInRelatedObjects(m *payload.Manifest, known *kinds.Resources) []nearMiss {
	var operator configv1.ClusterOperator
	_ = m.Decode(&operator) // a malformed one is left to the rules on fields
	var misses []nearMiss
	for i, related := range operator.Status.RelatedObjects {
		written := kinds.Resource{Group: related.Group, Name: related.Resource}
		// Clients also find a resource by its singular, in any letter case, and without its group.
		meant, found := known.Meant(written)
		lenient := strings.HasPrefix(meant.Name, strings.TrimSuffix(strings.ToLower(written.Name), "y")) &&
			strings.HasPrefix(meant.Group, cmp.Or(written.Group, meant.Group))
		if found && !lenient {
			misses = append(misses, nearMiss{
				path: kinds.Path{"status", "relatedObjects", strconv.Itoa(i)}, written: describeResource(written), meant: describeResource(meant),
				effect: "must-gather does not collect it until the operator has corrected the list",
			})
		}
	}
	return misses
}
