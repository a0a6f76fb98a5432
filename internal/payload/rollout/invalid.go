package rollout

import (
	"errors"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/text/phrase"
)

// markInvalid finds the prepared tasks that fail on every cluster.
func markInvalid(tasks []*task, definitions kinds.Definitions, release cvo.Version, checksHealth bool) {
	causes := parallel.Map(tasks, func(t *task) error {
		switch {
		case t.invalid != nil || t.deletes():
			return t.invalid
		case checksHealth && t.isOperator() && len(operatorStatus(t.desired).Versions) == 0:
			return errNoVersions
		}
		var problems []string
		for _, refusal := range definitions.Unwritable(t.Manifest, release) {
			problems = append(problems, refusal.Path.String()+" "+refusal.Reason)
		}
		if problems == nil {
			return nil
		}
		return errors.New(phrase.Few(problems, 3))
	})
	for i, t := range tasks {
		t.invalid = causes[i]
	}
}

// refuseInvalid names each invalid task, for a run that could never finish with one.
func refuseInvalid(tasks []*task) error {
	var refusals []error
	for _, t := range tasks {
		if t.invalid != nil {
			refusals = append(refusals, diag.Errorf(t.Pos, "%s: %w", refOf(t.Manifest), t.invalid))
		}
	}
	return errors.Join(refusals...)
}
