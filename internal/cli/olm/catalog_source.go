package olm

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/text/phrase"
)

// catalogSource is an argument that names a catalog or a template.
type catalogSource struct {
	*command.Source
	arg   string
	flags *sourceFlags
	// template is nil for a catalog.
	template     *compose.Template
	templateName string // in FS
	// expansion is set once a template has been expanded, and model once a catalog has been validated.
	expansion *compose.Expansion
	model     *catalog.Catalog
}

// openSource opens a catalog or a template.
func (f *sourceFlags) openSource(arg string) (*catalogSource, error) {
	src, err := f.openCatalogOr(arg)
	if err != nil {
		return nil, err
	}
	if holdsBundle(src) {
		return nil, fmt.Errorf(`%s is a bundle, not a catalog; see "purser bundle validate" and "purser catalog render"`, arg)
	}
	return f.asSource(src, arg)
}

func (f *sourceFlags) asSource(src *command.Source, arg string) (*catalogSource, error) {
	s := &catalogSource{Source: src, arg: arg, flags: f}
	names := compose.TemplatesIn(src.FS)
	if len(names) > 1 {
		return nil, command.Usagef("%s holds templates and no catalog; name one of %s", arg, phrase.Few(names, 3))
	}
	if len(names) == 0 {
		return s, nil
	}
	file, err := document.Open(src.FS, names[0])
	if err != nil {
		return nil, unreadableSource(arg, err)
	}
	defer file.Close()
	s.templateName = names[0]
	s.template, err = compose.Parse(names[0], file)
	return s, unreadableSource(arg, err)
}

func (s *catalogSource) expand() (*compose.Expansion, error) {
	bundles, err := s.flags.bundles()
	if err != nil {
		return nil, err
	}
	bundles.Form = s.flags.form
	x, err := s.template.Expand(s.flags.cmd.Context(), bundles)
	if err != nil {
		return nil, explainFetch(err)
	}
	printNotes(s.flags.cmd.ErrOrStderr(), x.Notes)
	s.expansion = x
	return x, nil
}

// read returns every blob, and warns of the fields that it drops.
func (s *catalogSource) read() ([]catalog.Blob, error) {
	return readEach(s, func(b catalog.Blob) (catalog.Blob, error) { return b, nil })
}

// readEach is [catalogSource.read] that returns only what keep makes of each blob.
func readEach[T any](s *catalogSource, keep func(catalog.Blob) (T, error)) ([]T, error) {
	stderr := s.flags.cmd.ErrOrStderr()
	if s.template == nil {
		// A failure of keep travels beside its result, so that it is not taken for unreadable input.
		type result struct {
			kept T
			err  error
		}
		results, dropped, err := catalog.ReadFunc(s.FS, func(b catalog.Blob) (r result, _ error) {
			r.kept, r.err = keep(b)
			return r, nil
		})
		for _, f := range dropped {
			notef(stderr, "%s: warning: %s", f.Pos, f.Message)
		}
		err = unreadableSource(s.arg, err)
		kept := make([]T, len(results))
		for i, r := range results {
			kept[i], err = r.kept, cmp.Or(err, r.err)
		}
		return kept, err
	}
	if s.expansion == nil { // a second reading must not pull again, as a tag may have moved
		if _, err := s.expand(); err != nil {
			return nil, err
		}
		printNotes(stderr, s.template.Dropped())
	}
	kept, errs := parallel.TryMap(s.expansion.Blobs, keep)
	return kept, cmp.Or(errs...)
}

func (s *catalogSource) load() (*catalog.Catalog, error) {
	if s.template == nil {
		c, err := catalog.Load(s.FS)
		return c, unreadableSource(s.arg, err)
	}
	blobs, err := s.read()
	if err != nil {
		return nil, err
	}
	c, err := catalog.New(blobs)
	return c, unreadableSource(s.arg, err)
}

// validate may return findings with an error: those of a template whose bundles cannot be read.
func (s *catalogSource) validate(options catalog.InspectOptions) ([]diag.Finding, error) {
	if s.template == nil {
		model, found, err := catalog.Inspect(s.FS, options)
		s.model = model
		return found, unreadableSource(s.arg, err)
	}
	x, err := s.expand()
	if _, unfetched := errors.AsType[*compose.FetchError](err); unfetched {
		return s.template.FindingsWithoutBundles(), err
	}
	if err != nil {
		return nil, err
	}
	return x.FindingsWith(options), nil
}

// inspect is load that also validates, in the same pass.
func (s *catalogSource) inspect() (*catalog.Catalog, []diag.Finding, error) {
	if s.template != nil {
		x, err := s.expand()
		if err != nil {
			return nil, nil, err
		}
		printNotes(s.flags.cmd.ErrOrStderr(), s.template.Dropped())
		c, err := catalog.New(x.Blobs)
		return c, x.Findings(), unreadableSource(s.arg, err)
	}
	c, found, err := catalog.Inspect(s.FS, catalog.InspectOptions{})
	if err == nil && diag.Count(found, diag.Error) > 0 {
		c, err = catalog.Load(s.FS) // which fails if a part is unreadable, and would otherwise seem removed
	}
	return c, found, unreadableSource(s.arg, err)
}
