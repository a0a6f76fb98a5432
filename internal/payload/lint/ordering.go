package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/taskgraph"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// ordering has what a release's manifests wait for, and their task graphs, for all clusters at once.
type ordering struct {
	*depend.Index
	install, update *taskgraph.Graph
	// users is made by [release.usersOf].
	users map[manifest.ID][]*payload.Manifest
}

func (r *release) order() *ordering {
	if r.ordered == nil {
		r.ordered = &ordering{
			Index:   depend.NewIndex(r.Manifests, r.crds),
			install: taskgraph.New(r.Manifests, taskgraph.Install),
			update:  taskgraph.New(r.Manifests, taskgraph.Update),
		}
	}
	return r.ordered
}

// usersOf returns the manifests that themselves name an object that they wait for.
func (r *release) usersOf(id manifest.ID) []*payload.Manifest {
	o := r.order()
	if o.users == nil {
		o.users = map[manifest.ID][]*payload.Manifest{}
		for _, m := range filter(r.Manifests, creates) {
			for _, w := range o.Waits(m) {
				if w.Via == nil {
					o.users[w.Needed] = append(o.users[w.Needed], m)
				}
			}
		}
	}
	return o.users[id]
}

// atLaterLevel reports whether provider is at a later run level than user. The CVO's own files run first whatever
// their level, but its authors choose that level as everyone does, and nothing in the payload could come earlier.
func (o *ordering) atLaterLevel(provider, user *payload.Manifest) bool {
	return o.update.Before(user, provider) && (user.Level != provider.Level || user.Level == "") &&
		(!user.Own || user.Level < provider.Level)
}

// lateGap finds a cluster that meets the demands, and whose graph has what user waits for only after user.
func (r *release) lateGap(among *configspace.Space, graph *taskgraph.Graph, user *payload.Manifest, w depend.Wait,
	demands func(late *payload.Manifest) []configspace.Demand,
) (gap, bool) {
	providers := r.order().Providers(w.Needed)
	isLate := func(m *payload.Manifest) bool { return graph.Before(user, m) }
	// A webhook that is not certain to be there yet may never be asked.
	if !slices.ContainsFunc(providers, isLate) || w.Reason == depend.Admission && !graph.Before(w.Via[0], user) ||
		depend.OnEveryCluster(w.Needed) {
		return gap{}, false
	}
	if depend.HyperShiftProvides(w.Needed) {
		among = among.Only(func(profile string) bool { return !isHosted(profile) })
	}
	all := slices.Concat([]configspace.Demand{r.Gets(user)}, r.lacksAll(slices.DeleteFunc(slices.Clone(providers), isLate)))
	for _, m := range w.Via {
		all = append(all, r.Gets(m))
	}
	for _, late := range filter(providers, isLate) {
		wanted := append(slices.Clip(all), r.Gets(late))
		if demands != nil {
			wanted = append(wanted, demands(late)...)
		}
		separators := graph.Separators(user, late)
		if separators == nil {
			separators = []*payload.Manifest{late}
		}
		for _, separator := range separators {
			loads := r.Gets(separator).Ignoring(taskgraph.NotAtLoad...)
			if witness := among.Find(append(wanted, loads)...); witness != nil {
				return gap{user: user, needed: w.Needed, providers: providers, late: late, witness: witness, via: w.Via}, true
			}
		}
	}
	return gap{}, false
}

// outcome is what comes of a late dependency.
type outcome struct {
	severity diag.Severity
	// effect ends the message.
	effect string
	// stops is set if the run may get no further.
	stops bool
}

// lateGaps gathers gaps by their outcome.
type lateGaps struct {
	outcomes []outcome
	gaps     map[outcome][]gap
	seen     map[lateKey]bool
}

type lateKey struct {
	user   *payload.Manifest
	needed manifest.ID
	outcome
}

func (l *lateGaps) add(g gap, o outcome) {
	key := lateKey{g.user, g.needed, o}
	if l.seen[key] {
		return
	}
	if l.seen == nil {
		l.seen, l.gaps = map[lateKey]bool{}, map[outcome][]gap{}
	}
	if l.gaps[o] == nil {
		l.outcomes = append(l.outcomes, o)
	}
	l.seen[key], l.gaps[o] = true, append(l.gaps[o], g)
}

func gravity(o outcome) int {
	rank := 2 * slices.Index([]diag.Severity{diag.Note, diag.Warning, diag.Error}, o.severity)
	if o.stops {
		rank++
	}
	return rank
}

// reportTo reports each late object once, by the gravest thing that comes of it.
func (l *lateGaps) reportTo(o *ordering, report func(diag.Finding, ...string)) {
	slices.SortStableFunc(l.outcomes, func(a, b outcome) int { return gravity(b) - gravity(a) })
	reported := map[*payload.Manifest]bool{}
	for _, result := range l.outcomes {
		gaps := slices.DeleteFunc(l.gaps[result], func(g gap) bool { return reported[g.late] })
		slices.SortStableFunc(gaps, func(a, b gap) int { return byUpdatable(a.witness, b.witness) })
		for _, c := range groupGaps(gaps) {
			f := o.lateFinding(c)
			f.Severity = result.severity
			f.Message += "; " + result.effect
			report(f, c.victims()...)
		}
		for _, g := range gaps {
			reported[g.late] = true
		}
	}
}

// lateFinding words a cause by where the graph has the late objects.
func (o *ordering) lateFinding(c *gapCause) diag.Finding {
	f, first := c.finding(), c.gaps[0]
	var needs, files []string
	for _, needed := range c.needed {
		late := c.gaps[slices.IndexFunc(c.gaps, func(g gap) bool { return g.needed == needed })].late
		needs, files = append(needs, fmt.Sprintf("%s (%s)", ids.Short(needed), late.Pos)), append(files, late.File)
	}
	users, files := shortNames(c.users()), slices.Compact(slices.Sorted(slices.Values(files)))
	subject := phrase.Few(users, maxVictims)
	if first.via != nil && first.via[0].ID != first.needed && !ids.IsBinding(first.via[0].ID) {
		subject += ", through " + ids.Short(first.via[0].ID) + ","
		f.Related = append(f.Related, first.via[0].Pos)
	}
	f.Message = fmt.Sprintf("%s %s %s, which %s", subject, verb(len(users) > 1, "needs", "need"),
		phrase.Few(needs, maxVictims), verb(len(needs) > 1, "comes", "come"))
	f.Remedy = fmt.Sprintf("rename %s to sort before %s, or that file to sort after", phrase.Few(files, maxVictims), first.user.File)
	switch {
	case first.late.File == first.user.File:
		f.Message += " later in the same file"
		f.Remedy = "reorder the file, with what is needed first"
	case slices.Contains(o.install.NodeOf(first.user), first.late):
		f.Message += " later in the same component"
	case first.late.Level != first.user.Level:
		f.Message += " only at a later run level"
		f.Remedy = fmt.Sprintf("move %s to run level %s or before, or %s after %s", phrase.Few(files, maxVictims),
			cmp.Or(first.user.Level, "00"), first.user.File, verb(len(files) > 1, "it", "them"))
	default:
		f.Message += " later, as a Job or a file of another run level or none separates the two"
	}
	return f
}

func isAboutOrder(f diag.Finding) bool {
	return f.Rule == applyOrder.ID || f.Rule == missingDependency.ID
}

// lesserEffect says what happens until an object comes that does not hold up the manifest.
func lesserEffect(w depend.Wait) string {
	switch w.Reason {
	case depend.Role:
		return "the binding grants nothing until then"
	case depend.Permission:
		return "the pods run without those permissions until then"
	case depend.Backend:
		return "requests that go through the webhook fail until then"
	}
	return "the pods cannot start until then"
}
