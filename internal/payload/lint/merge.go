package lint

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/text/phrase"
)

// maxVictims is how many victims a message names. The finding's Objects has them all.
const maxVictims = 4

var location = regexp.MustCompile(`\S+\.(?:ya?ml|json)(?::\d+)?`)

// causes gathers findings by what causes them, so that one cause gives one finding.
type causes struct {
	order []causeKey
	found map[causeKey]*cause
}

// causeKey tells causes apart: one mistake, made in one file.
type causeKey struct {
	file, problem, remedy string
	severity              diag.Severity
}

type cause struct {
	diag.Finding
	victims []string
	// problems has each object with its problem, since one field or annotation can be wrong in many ways.
	problems []string
	// message words the finding for a list of victims.
	message func(victims string, several bool) string
}

// add records a finding on one victim. Findings in one file that agree in problem, remedy and severity are merged.
func (c *causes) add(f diag.Finding, victim, problem string, message func(victims string, several bool) string) {
	key := causeKey{f.File, problem, f.Remedy, f.Severity}
	first := c.found[key]
	detail := f.Object + ": " + location.ReplaceAllString(problem, "")
	if first == nil {
		if c.found == nil {
			c.found = map[causeKey]*cause{}
		}
		f.Objects = []string{f.Object}
		c.found[key] = &cause{f, []string{victim}, []string{detail}, message}
		c.order = append(c.order, key)
		return
	}
	if first.Objects[len(first.Objects)-1] != f.Object { // else a template's outcome for another profile
		first.Objects = append(first.Objects, f.Object)
		first.victims = append(first.victims, victim)
		first.problems = append(first.problems, detail)
		first.Related = append(first.Related, f.Pos)
	}
}

// addAbout is add for a message of the form "VICTIMS: problem".
func (c *causes) addAbout(f diag.Finding, victim, problem string) {
	c.add(f, victim, problem, func(victims string, _ bool) string { return fmt.Sprintf("%s: %s", victims, problem) })
}

func (c *causes) reportTo(report func(diag.Finding, ...string)) {
	for _, key := range c.order {
		merged := c.found[key]
		victims := slices.Compact(merged.victims)
		merged.Message = merged.message(phrase.Few(victims, maxVictims), len(victims) > 1)
		if len(merged.Objects) == 1 {
			merged.Objects = nil
		}
		report(merged.Finding, merged.problems...)
	}
}

// verb picks the form that agrees with one victim or with several.
func verb(several bool, one, many string) string {
	if several {
		return many
	}
	return one
}
