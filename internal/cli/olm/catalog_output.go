package olm

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/spool"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/safefile"
	"github.com/purser/purser/internal/text/phrase"
)

// The levels of migration, as opm names them.
const (
	migrateNone        = "none"
	migrateCSVMetadata = "bundle-object-to-csv-metadata"
)

// catalogOutput holds the flags of every command that prints a catalog.
type catalogOutput struct {
	format string
	level  string
	all    bool
	to     string
}

func (o *catalogOutput) add(cmd *cobra.Command) {
	command.AddOutput(cmd, &o.format, string(catalog.JSON), string(catalog.YAML))
	o.level = migrateNone
	command.AddChoice(cmd, &o.level, "migrate-level", "",
		"replace embedded manifests by a summary of the CSV, as catalogs from OpenShift 4.17 on have it", migrateNone,
		migrateCSVMetadata)
	cmd.Flags().BoolVar(&o.all, "migrate", false, "apply every level of migration")
	cmd.MarkFlagsMutuallyExclusive("migrate", "migrate-level")
	cmd.Flags().StringVar(&o.to, "to", "", "write one file for each package under this `DIR`, which must be empty or absent")
}

func (o *catalogOutput) migrate() bool { return o.all || o.level == migrateCSVMetadata }

// form returns the form that the flags ask for, if they ask for one.
func (o *catalogOutput) form(cmd *cobra.Command) compose.Form {
	switch {
	case o.migrate():
		return compose.CSVMetadata
	case cmd.Flags().Changed("migrate-level"):
		return compose.Objects
	}
	return compose.AnyForm
}

func (o *catalogOutput) spool() *spool.Spool { return &spool.Spool{Format: catalog.Format(o.format)} }

func (o *catalogOutput) write(stdout, stderr io.Writer, blobs []catalog.Blob) error {
	s := o.spool()
	defer s.Close()
	entries, errs := parallel.TryMap(blobs, s.Add)
	if len(errs) > 0 {
		return errs[0]
	}
	return o.writeSpooled(stdout, stderr, s, entries)
}

func (o *catalogOutput) writeSpooled(stdout, stderr io.Writer, s *spool.Spool, entries []spool.Entry) error {
	if o.to == "" {
		out := bufio.NewWriterSize(stdout, 1<<16)
		if err := s.Write(out, entries); err != nil {
			return err
		}
		return out.Flush()
	}
	files, err := s.Files(entries)
	if err != nil {
		return err
	}
	if err := safefile.WriteDirFrom(o.to, files); errors.Is(err, safefile.ErrNotEmpty) {
		return command.NotStarted(err)
	} else if err != nil {
		return err
	}
	notef(stderr, "wrote %s under %s", phrase.Count(len(files), "file"), o.to)
	return nil
}

// writeAs prints value as JSON or YAML, or else calls text.
func writeAs(w io.Writer, format string, value any, text func(io.Writer) error) error {
	switch format {
	case "json":
		return report.JSON(w, value)
	case "yaml":
		return report.YAML(w, value)
	}
	return text(w)
}

func printNotes(stderr io.Writer, notes []string) {
	for _, note := range notes {
		notef(stderr, "note: %s", note)
	}
}

// notef prints one line for people, with any control characters escaped.
func notef(stderr io.Writer, format string, args ...any) {
	fmt.Fprintln(stderr, report.Clean(fmt.Sprintf(format, args...)))
}

// writeFiles makes changes to files under root, and lists them.
func writeFiles(out io.Writer, root string, changes []safefile.Change) error {
	written, err := safefile.Edit(root, changes)
	for i, path := range written {
		verb := "wrote"
		if changes[i].Remove {
			verb = "removed"
		}
		_, printErr := fmt.Fprintln(out, verb, report.Clean(path))
		err = cmp.Or(err, printErr)
	}
	return err
}
