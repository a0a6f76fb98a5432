package lint

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/payload"
)

var danglingReference = checker[*pass]{
	diag.Rule{ID: "dangling-reference", Severity: diag.Warning,
		Doc: "A name or selector points at nothing. It may be a pod's ServiceAccount, class, required ConfigMap, key or Secret, a " +
			"binding's role or subject, a webhook's Service, a namespace, a port, a container that an annotation names, or the " +
			"selector of a Service, monitor or policy. Operators create many objects at run time, so the rule needs evidence: a " +
			"near miss, the same name in another namespace, a kind that the component otherwise defines, a serving certificate " +
			"that ties a Service to a pod, or a definition that only other clusters get. It also reports a pod's annotation " +
			"that is on its workload instead, and a pod that does not name the ServiceAccount that has its permissions."},
	func(p *pass) {
		defined := p.indexDefinitions()
		var found causes
		var gaps []gap
		for _, m := range p.Manifests {
			for _, ref := range p.facts[m].references {
				if defined.has(ref.target) {
					gaps = append(gaps, p.gapsOf(m, ref, defined)...)
				} else if clue, ok := defined.evidence(m, ref); ok {
					p.addDangling(&found, m, ref, clue)
				}
			}
			if p.gets[m] != nil && creates(m) {
				defined.checkPod(&found, m)
				defined.checkUsers(&found, m)
			}
		}
		gaps = append(gaps, p.checkSelectors(&found, defined)...)
		found.reportTo(p.report)
		reported := p.reportedBy(missingDependency.ID)
		gaps = slices.DeleteFunc(gaps, func(g gap) bool { return covers(reported[g.providers[0].Pos], g.unusedProfile) })
		for _, c := range groupGaps(gaps) {
			f := c.finding()
			if c.gaps[0].unusedProfile {
				f.Severity = diag.Note
			}
			p.report(f, c.victims()...)
		}
	},
}

// reportedBy returns the locations that the rules have named so far, each with a note only if there is nothing worse.
// A manifest that some cluster lacks is one cause, whichever rule comes across it.
func (p *pass) reportedBy(rules ...string) map[diag.Pos]diag.Severity {
	reported := map[diag.Pos]diag.Severity{}
	for _, f := range p.findings {
		if !slices.Contains(rules, f.Rule) {
			continue
		}
		for _, pos := range append(slices.Clip(f.Related), f.Pos) {
			if reported[pos] == "" || f.Severity != diag.Note {
				reported[pos] = f.Severity
			}
		}
	}
	return reported
}

// covers reports whether an earlier finding, if any, makes a new one needless.
func covers(earlier diag.Severity, isNote bool) bool {
	return earlier != "" && (earlier != diag.Note || isNote)
}

// clue is a reason to think that a reference is a mistake.
type clue struct {
	// text continues the message, and remedy replaces the usual one.
	text, remedy string
	// seen has the manifests that show it.
	seen []*payload.Manifest
}

func (p *pass) addDangling(found *causes, m *payload.Manifest, ref reference, c clue) {
	problem := fmt.Sprintf("nothing in the payload defines %s, so %s; %s", ids.Short(ref.target), ref.kind.effect, c.text)
	if c.remedy == "" {
		c.remedy = fmt.Sprintf("correct the reference or ship the %s, unless something creates it at run time", ref.target.Kind)
	}
	p.addAt(found, m, ref.path, ids.Short(ref.target), problem, c)
}

// checkUsers finds the subjects that name a ServiceAccount of the payload as if it were a user.
func (d *definitions) checkUsers(found *causes, m *payload.Manifest) {
	if m.ID.Group != rbacGroup || !bytes.Contains(m.JSON(), []byte(`"User"`)) {
		return
	}
	var binding rbacv1.RoleBinding
	_ = m.Decode(&binding) // a malformed one is left to the rules on fields
	for i, subject := range binding.Subjects {
		account := coreID("ServiceAccount", "", subject.Name)
		if rest, plural := strings.CutPrefix(subject.Name, "system:serviceaccounts:"); plural {
			_, account.Name, _ = strings.Cut(rest, ":")
		}
		for _, namespace := range d.namespaces[account] {
			meant := moved(account, namespace)
			// An operand may have a client certificate with the name of its ServiceAccount, and is then granted both.
			granted := slices.ContainsFunc(d.facts[m].references, func(ref reference) bool { return ref.target == meant })
			if subject.Kind == rbacv1.UserKind && !granted && (d.definesItself(m, meant) || d.known[meant]) {
				d.addAt(found, m, kinds.Path{"subjects", strconv.Itoa(i), "kind"}, "User "+subject.Name,
					fmt.Sprintf("the user %q is not %s, which gets no permissions from it", subject.Name, ids.Short(meant)),
					clue{remedy: "write kind: ServiceAccount with its name and namespace, if that is meant", seen: d.providers[meant]})
				break
			}
		}
	}
}

// addAt records a problem of the field at path, which is about subject.
func (p *pass) addAt(found *causes, m *payload.Manifest, path kinds.Path, subject, problem string, c clue) {
	found.addAbout(diag.Finding{
		Pos: m.Locate(path...), Object: m.ID.String() + " names " + subject, Related: positions(c.seen),
		Witness: configspace.Witness(*p.gets[m]), Remedy: c.remedy,
	}, ids.Short(m.ID), problem)
}

// gapsOf finds a cluster that gets m, but not the object that it names and that others get.
func (p *pass) gapsOf(m *payload.Manifest, ref reference, defined *definitions) []gap {
	providers := defined.providers[ref.target]
	// An administrator who turns the credential operator off supplies its Secrets.
	requested := slices.ContainsFunc(providers, func(m *payload.Manifest) bool { return m.ID.Kind == "CredentialsRequest" })
	if !ref.kind.everywhere || len(providers) == 0 || requested || defined.known[ref.target] {
		return nil
	}
	if ref.kind == grantee && slices.ContainsFunc(p.facts[m].references, func(other reference) bool {
		return other.kind == grantee && other.target != ref.target
	}) {
		return nil // the other subjects may be what this cluster needs it for
	}
	return p.gapAmong(func(string) bool { return true }, gap{user: m, needed: ref.target, providers: providers})
}

// gapAmong returns g with a witness that has one of the profiles, or nothing.
func (p *pass) gapAmong(profiles func(string) bool, g gap) []gap {
	if slices.ContainsFunc(g.providers, func(m *payload.Manifest) bool {
		return p.goesWherever(m, g.user) && len(without(p.Conditions(m).Capabilities, p.Conditions(g.user).Capabilities)) == 0
	}) {
		return nil
	}
	g.witness = p.without(p.usableSpace().Only(profiles), g.user, g.needed, g.providers)
	if g.witness == nil && len(p.unusable) > 0 {
		g.witness, g.unusedProfile = p.without(p.space.Only(profiles), g.user, g.needed, g.providers), true
	}
	if g.witness == nil {
		return nil
	}
	return []gap{g}
}

// usableSpace leaves out the profiles that make no cluster.
func (p *pass) usableSpace() *configspace.Space {
	if p.usable == nil {
		p.unusable = p.unusableProfiles()
		p.usable = p.space.Only(func(profile string) bool { return !slices.Contains(p.unusable, profile) })
	}
	return p.usable
}
