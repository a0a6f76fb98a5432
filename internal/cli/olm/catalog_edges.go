package olm

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/diff"
	"github.com/purser/purser/internal/olm/edge"
)

// edgeFlags say where the checks of a catalog's edges find manifests, besides --bundle-dir.
type edgeFlags struct{ pull bool }

func (f *edgeFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.pull, "pull", false, "pull the bundles of edges whose manifests are not in the catalog")
}

func (f *edgeFlags) images(sources *sourceFlags) (edge.Images, error) {
	dirs, err := sources.openBundleDirs()
	images := edge.Images{Dirs: dirs}
	if f.pull {
		images.Open = sources.pullBundle
	}
	return images, err
}

// checkAll judges every edge of a source that has been validated.
func (f *edgeFlags) checkAll(cmd *cobra.Command, src *catalogSource) ([]diag.Finding, edge.Coverage, error) {
	images, err := f.images(src.flags)
	if err != nil {
		return nil, edge.Coverage{}, err
	}
	model := src.model
	if src.expansion != nil {
		model, err = catalog.New(src.expansion.Blobs)
	}
	if err != nil {
		return nil, edge.Coverage{}, unreadableSource(src.arg, err)
	}
	return edge.CheckAll(cmd.Context(), src.forEdges(model), images)
}

func (s *catalogSource) forEdges(model *catalog.Catalog) edge.Catalog {
	c := edge.Catalog{Model: model, FS: s.FS}
	if s.expansion != nil {
		c.Blobs = s.expansion.Blobs
	}
	return c
}

// noteCoverage says on standard error how much of the edges could be judged.
func (f *edgeFlags) noteCoverage(cmd *cobra.Command, coverage edge.Coverage) {
	if coverage.Partial > 0 && !f.pull {
		command.Notef(cmd, "%s; see --bundle-dir and --pull", coverage)
	} else {
		command.Notef(cmd, "%s", coverage)
	}
}

// coverageSummary puts the coverage in JSON and Markdown. Text has it beside the count of findings.
type coverageSummary struct{ edge.Coverage }

func (coverageSummary) WriteText(io.Writer) error { return nil }

func (s coverageSummary) WriteMarkdown(w io.Writer) error {
	_, err := fmt.Fprintf(w, "purser %s.\n", s.Coverage)
	return err
}

// diffSummary is the summary of a diff, with the coverage of its new edges.
type diffSummary struct {
	*diff.Summary
	edge.Coverage
}

func (s diffSummary) WriteMarkdown(w io.Writer) error {
	if err := s.Summary.WriteMarkdown(w); err != nil || s.Edges == 0 {
		return err
	}
	_, err := fmt.Fprintf(w, "\npurser %s.\n", s.Coverage)
	return err
}
