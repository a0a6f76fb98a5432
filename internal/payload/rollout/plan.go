package rollout

import (
	"context"

	"github.com/purser/purser/internal/apply"
)

// Plan asks the server what a pass would do if nothing held it back, and writes nothing.
func (w *Work) Plan(ctx context.Context, engine *apply.Engine) (apply.Results, error) {
	p, err := w.newPass(ctx, engine)
	if err != nil {
		return nil, err
	}
	results := w.Untried()
	var objects []apply.Object
	var indexes []int
	for i, t := range w.tasks {
		if results[i].Action == apply.Selected {
			objects, indexes = append(objects, p.object(t)), append(indexes, i)
		}
	}
	for i, r := range engine.Plan(ctx, objects).Results {
		r.Warnings = append(r.Warnings, w.tasks[indexes[i]].dropped...)
		results[indexes[i]] = r
	}
	return results, nil
}
