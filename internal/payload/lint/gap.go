package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// gap is a configuration in which user goes without something that providers define.
type gap struct {
	user      *payload.Manifest
	needed    manifest.ID
	providers []*payload.Manifest
	// late is the provider that comes too late, or nil if none comes at all.
	late    *payload.Manifest
	witness *payload.Target
	// via are the manifests through which user needs the object, if it does not name it itself.
	via []*payload.Manifest
	// unusedProfile marks a gap that only a profile has which makes no cluster.
	unusedProfile bool
}

// gapCause is the gaps that one change closes.
type gapCause struct {
	// needed has several objects if the same manifests lack them all on the same cluster.
	needed []manifest.ID
	gaps   []gap
}

// groupGaps merges the gaps of each dependency, and then the dependencies that have the same victims.
func groupGaps(gaps []gap) []*gapCause {
	type key struct {
		needed                        manifest.ID
		late, unusedProfile, overlaid bool
	}
	var causes []*gapCause
	byNeed := map[key]*gapCause{}
	for _, g := range gaps {
		k := key{g.needed, g.late != nil, g.unusedProfile, g.user.Overlaid}
		if byNeed[k] == nil {
			byNeed[k] = &gapCause{needed: []manifest.ID{g.needed}}
			causes = append(causes, byNeed[k])
		}
		byNeed[k].gaps = append(byNeed[k].gaps, g)
	}
	byVictims := map[string]*gapCause{}
	return slices.DeleteFunc(causes, func(c *gapCause) bool {
		g := c.gaps[0]
		victims := fmt.Sprint(positions(c.users()), configspace.Witness(*g.witness).Flags(), g.late != nil, g.unusedProfile)
		first := byVictims[victims]
		if first == nil {
			byVictims[victims] = c
			return false
		}
		first.needed = append(first.needed, c.needed...)
		first.gaps = append(first.gaps, c.gaps...)
		return true
	})
}

// users returns the victims, each once.
func (c *gapCause) users() []*payload.Manifest {
	var users []*payload.Manifest
	for _, g := range c.gaps {
		if g.needed == c.needed[0] {
			users = append(users, g.user)
		}
	}
	return users
}

// objects names the first victim of each file for each dependency, which is how baselines know a gap.
func (c *gapCause) objects() []string {
	var objects []string
	seen := map[[2]string]bool{}
	for _, g := range c.gaps {
		if key := [2]string{g.user.Pos.File, g.needed.String()}; !seen[key] {
			seen[key] = true
			objects = append(objects, g.String())
		}
	}
	return objects
}

// victims is [gapCause.objects] with every manifest of a file.
func (c *gapCause) victims() []string {
	victims := make([]string, len(c.gaps))
	for i, g := range c.gaps {
		victims[i] = g.String()
	}
	return victims
}

func (g gap) String() string { return g.user.ID.String() + " needs " + g.needed.String() }

func (c *gapCause) finding() diag.Finding {
	first, users := c.gaps[0], c.users()
	var needs, kinds []string
	var providers []*payload.Manifest
	for _, needed := range c.needed {
		g := c.gaps[slices.IndexFunc(c.gaps, func(g gap) bool { return g.needed == needed })]
		providers = append(providers, g.providers...)
		needs = append(needs, fmt.Sprintf("%s (%s)", ids.Short(needed), cmp.Or(g.late, g.providers[0]).Pos))
		kinds = append(kinds, needed.Kind)
	}
	names, what := shortNames(users), strings.Join(kinds, " and the ")
	f := diag.Finding{
		Pos: first.user.Pos, Related: positions(slices.Concat(providers, users[1:])), Witness: configspace.Witness(*first.witness),
		Message: fmt.Sprintf("%s %s %s", phrase.Few(names, maxVictims), verb(len(names) > 1, "needs", "need"), strings.Join(needs, " and ")),
	}
	objects := c.objects()
	f.Object = objects[0]
	if len(objects) > 1 {
		f.Objects = objects
	}
	these := verb(len(users) > 1, "this manifest", "these manifests")
	if first.late != nil {
		f.Message += ", which " + verb(len(needs) > 1, "comes", "come") + " only at a later run level"
		f.Remedy = fmt.Sprintf("move the %s to run level %s or before, or %s after it", what, cmp.Or(first.user.Level, "00"), these)
	} else {
		f.Message += ", which some clusters do not get"
		f.Remedy = fmt.Sprintf("give %s the profile, feature and capability annotations of the %s, or make those less restrictive", these, what)
	}
	return f
}
