package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/internal/olm/fbc"
)

// core is the three numbers of a version.
type core [3]uint64

func coreOf(v semver.Version) core { return core{v.Major, v.Minor, v.Patch} }

func byCore(bundles []*Bundle) map[core][]*Bundle {
	groups := map[core][]*Bundle{}
	for _, b := range bundles {
		if b.Err == nil {
			groups[coreOf(b.Version.Semver)] = append(groups[coreOf(b.Version.Semver)], b)
		}
	}
	return groups
}

// nearMiss is a bound of a skipRange that leaves out bundles of the very version that it names.
type nearMiss struct {
	bound     string
	corrected string // the whole range
	missed    []*Bundle
	exclusive bool // the bound is > or <; otherwise it misses pre-releases
}

var rangeTerm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([<>=!]*) *(\d+\.\d+\.(?:x|\d+)[^ |]*)`)
})

// findNearMiss looks for a bound of e's range that narrowly misses some of the bundles. An exclusive
// bound is usually meant, so it counts only if asked for.
func findNearMiss(e *Entry, bundles map[core][]*Bundle, exclusive bool) (nearMiss, bool) {
	if len(bundles) == 0 || e.SkipRange == "" {
		return nearMiss{}, false
	}
	for _, at := range rangeTerm().FindAllStringSubmatchIndex(e.SkipRange, -1) {
		operator, version := e.SkipRange[at[2]:at[3]], e.SkipRange[at[4]:at[5]]
		minor, wildcard := strings.CutSuffix(version, ".x")
		if wildcard {
			version = minor + ".0"
		}
		v, err := semver.Parse(version)
		if err != nil || len(bundles[coreOf(v)]) == 0 {
			continue
		}
		miss := nearMiss{bound: strings.TrimSpace(e.SkipRange[at[0]:at[1]])}
		var wider string
		switch {
		case operator == ">=" && len(v.Pre) == 0:
			wider = fmt.Sprintf(">=%s-0", v.FinalizeVersion())
		case operator == "" && wildcard:
			wider = fmt.Sprintf(">=%s-0 <%d.%d.0", version, v.Major, v.Minor+1)
		case (operator == ">" || operator == "<") && exclusive && !wildcard:
			wider, miss.exclusive = operator+"="+version, true
		default:
			continue
		}
		miss.corrected = e.SkipRange[:at[1]-len(miss.bound)] + wider + e.SkipRange[at[1]:]
		was := e.skipRange()
		now, _ := fbc.ParseRange(miss.corrected)
		miss.missed = slices.DeleteFunc(slices.Clone(bundles[coreOf(v)]), func(b *Bundle) bool {
			v := b.Version.Semver
			return was == nil || now == nil || was(v) || !now(v) || v.GE(e.Bundle.Version.Semver) || e.names(b.Name)
		})
		if len(miss.missed) > 0 {
			return miss, true
		}
	}
	return nearMiss{}, false
}

func (m nearMiss) problem(e *Entry) string {
	text := fmt.Sprintf("the bound %q in the skipRange of %q narrowly misses the published %s", m.bound, e.Name,
		quoted(namesOf(m.missed, func(b *Bundle) string { return b.Name })))
	if m.exclusive {
		return text
	}
	return text + ", since a pre-release sorts below its version"
}

func (m nearMiss) remedy(e *Entry) string {
	return Edge{Entry: e.Name, SkipRange: m.corrected}.String()
}

// hasEmptyRange reports whether e has a skipRange that parses, and that no version can meet.
func (e *Entry) hasEmptyRange() bool {
	return e.skipRange() != nil && fbc.IsEmptyRange(e.SkipRange)
}

func emptyRangeProblem(e *Entry) string {
	return fmt.Sprintf("no version can meet the skipRange %q of %q", e.SkipRange, e.Name)
}
