package lint

import (
	"fmt"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
)

var immutableField = checker[*update]{
	diag.Rule{ID: "immutable-field", Severity: diag.Error,
		Doc: "The update changes a field that the server refuses to change. The fields are those of the table of kinds, " +
			"and of a custom resource those that its CRD guards with `self == oldSelf`."},
	func(u *update) {
		for _, c := range u.changes {
			if !c.rewrites() {
				continue
			}
			changed := u.immutableChanges(c)
			if len(changed) == 0 {
				continue
			}
			fields := make([]string, len(changed))
			for i, path := range changed {
				fields[i] = path.String()
			}
			f := c.finding(
				fmt.Sprintf("%s changes %s, which the server refuses, so the update stops here", ids.Short(c.id), strings.Join(fields, " and ")),
				"keep the old value, or "+renameAndDelete)
			if ids.IsCRD(c.id) {
				f.Remedy = "keep the old value, or define a new resource and migrate its objects"
			}
			f.Pos = c.after.Locate(changed[0]...)
			u.report(f)
		}
	},
}

func (u *update) immutableChanges(c change) []kinds.Path {
	if row := kinds.AnyVersion(c.id.Group, c.id.Kind); row != nil && row.Type != nil {
		return row.ImmutableChanges(c.before, c.after)
	}
	cluster := u.after.Resolve(*c.witness)
	for _, crd := range u.after.crds.Of(c.after) {
		if cluster.Includes(crd.Manifest) {
			return crd.ImmutableChanges(c.before, c.after)
		}
	}
	return nil
}
