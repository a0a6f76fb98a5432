package payload

import (
	"fmt"
	"strings"

	"github.com/purser/purser/internal/text/phrase"
)

// maxFields is how many changed fields of an object are named outside JSON.
const maxFields = 6

// details lists the changed fields, and what each group of clusters gets. It is both text and Markdown.
func (s payloadSummary) details(escape func(string) string) string {
	var b strings.Builder
	if s.Changed > 0 {
		b.WriteString("\nChanged fields:\n")
	}
	for _, c := range s.Components {
		for _, object := range c.Changed {
			fmt.Fprintf(&b, "- %s\n", escape(object+": "+phrase.Few(c.ChangedFields[object], maxFields)))
		}
	}
	for _, c := range s.Clusters {
		fmt.Fprintf(&b, "\nClusters of %s with feature set %s:\n",
			escape(strings.Join(c.Profiles, " or ")), escape(strings.Join(c.FeatureSets, ", ")))
		list := func(verb string, objects []string) {
			for _, object := range objects {
				fmt.Fprintf(&b, "- %s %s\n", verb, escape(object))
			}
		}
		list("gain", c.Gain)
		list("lose", c.Lose)
		list("change", c.Change)
	}
	return b.String()
}
