package affected

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
)

// Report is the answer for several catalogs, each of which is judged by itself.
type Report struct {
	Image string `json:"image"`
	// Affected says that someone ends on a bundle that carries the image.
	Affected bool       `json:"affected"`
	Catalogs []*Catalog `json:"catalogs"`
}

// Add includes the answer for the catalog that is called source.
func (r *Report) Add(source string, c *Catalog) {
	c.Source = source
	r.Catalogs, r.Affected = append(r.Catalogs, c), r.Affected || len(c.Remaining) > 0
}

// Notes returns the notes of all catalogs, each once. One that does not hold for all of them names its own.
func (r *Report) Notes() []string {
	var notes []string
	sources := map[string][]string{}
	for _, c := range r.Catalogs {
		own := slices.Clone(c.Notes)
		for _, stays := range c.WithoutReleaseSupport {
			own = append(own, fmt.Sprintf("under OLMv1 without the feature gate BundleReleaseSupport, "+
				"clusters in channel %q with %s end on %s, which carries the image", stays.Channel, few(stays.From), stays.EndsOn))
		}
		for _, note := range own {
			if sources[note] == nil {
				notes = append(notes, note)
			}
			sources[note] = append(sources[note], c.Source)
		}
	}
	for i, note := range notes {
		if len(sources[note]) < len(r.Catalogs) {
			notes[i] = strings.Join(sources[note], ", ") + ": " + note
		}
	}
	return notes
}

// WriteText writes the bundles that carry the image, who ends on them, and the verdict.
func (r *Report) WriteText(w io.Writer) error {
	bundles := report.Table{Header: []string{"catalog", "bundle", "channels"}}
	remaining := report.Table{Header: []string{"catalog", "channel", "under", "ends on", "from"}}
	for _, c := range r.Catalogs {
		for _, b := range c.Bundles {
			bundles.Add(c.Source, b.Name, strings.Join(b.Channels, ", "))
		}
		for _, stays := range c.Remaining {
			remaining.Add(c.Source, stays.Channel, strings.Join(stays.OLM, ", "), stays.EndsOn, phrase.Few(stays.From, 8))
		}
	}
	for _, table := range []report.Table{bundles, remaining} {
		if len(table.Rows) == 0 {
			continue
		}
		err := table.WriteText(w)
		if _, printErr := fmt.Fprintln(w); cmp.Or(err, printErr) != nil {
			return cmp.Or(err, printErr)
		}
	}
	_, err := fmt.Fprintln(w, r.verdict())
	return err
}

func (r *Report) verdict() string {
	var carrying, affected int
	var undecided bool
	for _, c := range r.Catalogs {
		carrying += min(len(c.Bundles), 1)
		affected += min(len(c.Remaining), 1)
		undecided = undecided || c.undecided
	}
	all, proviso := phrase.Count(len(r.Catalogs), "catalog"), ""
	if undecided {
		proviso = ", apart from what could not be compared"
	}
	switch {
	case affected > 0:
		return fmt.Sprintf("affected: in %d of %s, clusters end on a bundle that carries the image", affected, all)
	case carrying > 0:
		return fmt.Sprintf("the image is in %d of %s, and every cluster can upgrade away from it%s", carrying, all, proviso)
	}
	return fmt.Sprintf("no bundle of %s carries the image%s", all, proviso)
}
