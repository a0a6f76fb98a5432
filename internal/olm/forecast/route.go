package forecast

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/release"
)

// position is an operator with one bundle installed and one setting, such as its channel, in one scenario.
// It does not change once it is made.
type position interface {
	// bundle is nil if nothing is installed.
	bundle() *catalog.Bundle
	// trail has the upgrades that led here, those of the operator's neighbours too.
	trail() []passage
	// key tells the positions of one operator in one scenario apart.
	key() string
	// limit is the bundle's olm.maxOpenShiftVersion, as the operator's OLM reads it.
	limit() openshift.Max
	// setting is a noun phrase, such as "channel stable".
	setting() string
	// automatic reports that nobody can stop the upgrades before their end.
	automatic() bool
	// pkg is nil if no catalog that is known has the package.
	pkg() *catalog.Package

	// standing also returns the newest bundle on offer, unless it is broken or unjudged.
	standing() (standing, *catalog.Bundle)
	// upgrades returns the positions that OLM moves it through, and whether those are all.
	upgrades() (stops []position, complete bool)
	// alternatives are the same bundle after one change, best first.
	alternatives() []alternative
	in(*scenario) position
}

// passage is a hop of the Subscription or ClusterExtension with that name.
type passage struct {
	name string
	hop
}

// change is an edit of a Subscription or a ClusterExtension.
type change struct {
	// neighbour is set if the edit is to another Subscription of the namespace, which holds the operator back.
	neighbour string
	setting   string
	channel   string // empty unless there is exactly one
}

type alternative struct {
	change
	position position
}

// standing says how a catalog serves a position.
type standing int

const (
	served   standing = iota // its upgrades lead to the newest bundle
	ahead                    // it is newer than that
	unjudged                 // the catalog was not given
	stranded
	broken // its package or channel is gone
)

func healthy(p position) bool {
	standing, _ := p.standing()
	return standing < stranded
}

// route is a way from one position to another.
type route struct {
	legs []leg
	// goal is the first position that serves, and end is where the operator comes to rest.
	goal, end position
}

// leg is a change of setting, some upgrades, or the one and then the other.
type leg struct {
	change                  // zero if there is none
	to      *catalog.Bundle // nil if there is no upgrade
	orLater bool
}

func (l leg) String() string {
	var parts []string
	if l.neighbour != "" {
		parts = append(parts, fmt.Sprintf("move Subscription %s to %s", l.neighbour, l.setting))
	} else if l.setting != "" {
		parts = append(parts, "move to "+l.setting)
	}
	if l.to != nil {
		parts = append(parts, "upgrade to "+l.to.Name)
	}
	if l.orLater {
		parts[len(parts)-1] += " or later"
	}
	return strings.Join(parts, " and ")
}

func (r *route) String() string {
	texts := make([]string, len(r.legs))
	for i, l := range r.legs {
		texts[i] = l.String()
	}
	return strings.Join(texts, ", then ")
}

// maxVisits bounds a search for a route, in which the channels of neighbours multiply.
const maxVisits = 300

// findRoute returns a route with the fewest changes to a position that serves, or nil.
func findRoute(start position, serves func(position) bool) *route {
	type visit struct {
		before route
		alternative
	}
	seen := map[string]bool{start.key(): true}
	queue := []visit{{alternative: alternative{position: start}}}
	for next := 0; next < min(len(queue), maxVisits); next++ {
		v := queue[next]
		upgrades, complete := v.position.upgrades()
		stops := append([]position{v.position}, upgrades...)
		if i, toEnd := firstServing(stops, serves); i >= 0 {
			found := v.before.extended(v.change, stops[:i+1])
			if i > 0 && toEnd && i < len(upgrades) {
				found.legs[len(found.legs)-1].orLater = true
			}
			if start.automatic() {
				found.end = stops[len(upgrades)]
			}
			return &found
		}
		if !complete {
			continue
		}
		departures := slices.Compact([]int{0, len(upgrades)})
		if start.automatic() || next > 0 {
			departures = departures[len(departures)-1:]
		}
		for _, i := range departures {
			for _, other := range stops[i].alternatives() {
				if seen[other.position.key()] {
					continue
				}
				seen[other.position.key()] = true
				if standing, _ := other.position.standing(); standing == served {
					queue = append(queue, visit{v.before.extended(v.change, stops[:i+1]), other})
				}
			}
		}
	}
	return nil
}

// firstServing returns the index of the first stop that serves, or -1, and whether all later ones do too.
// Where upgrades are automatic they must, since nobody can stop there.
func firstServing(stops []position, serves func(position) bool) (index int, toEnd bool) {
	suffix := len(stops)
	for suffix > 0 && serves(stops[suffix-1]) {
		suffix--
	}
	if !stops[0].automatic() {
		if i := slices.IndexFunc(stops[:suffix], serves); i >= 0 {
			return i, false
		}
	}
	if suffix == len(stops) {
		return -1, false
	}
	return suffix, true
}

// extended returns r with one more leg, through the stops, unless that leg does nothing.
func (r route) extended(first change, stops []position) route {
	l, last := leg{change: first}, stops[len(stops)-1]
	if len(stops) > 1 {
		l.to = last.bundle()
	}
	if l != (leg{}) {
		r.legs = append(slices.Clone(r.legs), l)
	}
	r.goal, r.end = last, last
	return r
}

var previewChannel = regexp.MustCompile(`(?i)alpha|beta|candidate|preview|nightly`)

// otherChannels lists the channels to try in place of the current ones: from the oldest up, so that a route changes no
// more than it must, and the default first among equals. Nobody is sent to a preview or a deprecated channel.
func otherChannels(p *catalog.Package, current []string) []string {
	if p == nil {
		return nil
	}
	onPreview := slices.ContainsFunc(current, previewChannel.MatchString)
	newest := map[string]release.Version{}
	var names []string
	for _, c := range p.Channels {
		preview := previewChannel.MatchString(c.Name) && c.Name != p.DefaultChannel
		if slices.Contains(current, c.Name) || preview && !onPreview || c.Deprecation != "" {
			continue
		}
		names = append(names, c.Name)
		for _, e := range c.Entries {
			if e.Bundle != nil && e.Bundle.Version.Compare(newest[c.Name]) > 0 {
				newest[c.Name] = e.Bundle.Version
			}
		}
	}
	rank := func(name string) int {
		if name == p.DefaultChannel {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Or(newest[a].Compare(newest[b]), rank(a)-rank(b)) })
	return names
}
