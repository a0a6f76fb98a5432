package olm

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/bundle/gate"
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

// checkAll judges every edge and embedded manifest of a source that has been validated.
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
	c := src.forEdges(model)
	found, coverage, err := edge.CheckAll(cmd.Context(), c, images)
	return append(found, gate.Embedded(c)...), coverage, err
}

func (s *catalogSource) forEdges(model *catalog.Catalog) edge.Catalog {
	c := edge.Catalog{Model: model, FS: s.FS}
	if s.expansion != nil {
		c.Blobs = s.expansion.Blobs
	}
	return c
}

// coverageSummary is the summary of a check of edges.
type coverageSummary struct {
	edge.Coverage
	hint string
}

// summarize also warns on standard error of partly judged edges, if the output format has no summary.
func (f *edgeFlags) summarize(cmd *cobra.Command, coverage edge.Coverage) coverageSummary {
	s := coverageSummary{Coverage: coverage}
	if coverage.Partial > 0 && !f.pull {
		s.hint = "; see --bundle-dir and --pull"
	}
	if format := cmd.Flag("output").Value.String(); coverage.Partial > 0 && (format == "sarif" || format == "junit") {
		command.Notef(cmd, "%s%s", coverage, s.hint)
	}
	return s
}

func (s coverageSummary) WriteText(w io.Writer) error {
	_, err := fmt.Fprintf(w, "%s%s\n", s.Coverage, s.hint)
	return err
}

func (s coverageSummary) WriteMarkdown(w io.Writer) error {
	_, err := fmt.Fprintf(w, "purser %s.\n", s.Coverage)
	return err
}

// diffSummary is the summary of a diff, with the coverage of its new edges.
type diffSummary struct {
	*diff.Summary
	coverageSummary
}

func (s diffSummary) WriteText(w io.Writer) error {
	if err := s.Summary.WriteText(w); err != nil || s.Edges == 0 {
		return err
	}
	return s.coverageSummary.WriteText(w)
}

func (s diffSummary) WriteMarkdown(w io.Writer) error {
	if err := s.Summary.WriteMarkdown(w); err != nil || s.Edges == 0 {
		return err
	}
	if _, err := fmt.Fprintln(w); err != nil {
		return err
	}
	return s.coverageSummary.WriteMarkdown(w)
}
