package payload

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/gitdir"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

// overlayFlags lay a component's directory over a payload.
type overlayFlags struct {
	dir, component, base string
	cmd                  *cobra.Command
}

const onlyItsFindings = ", and report only what concerns it"

// add registers the flags; effect ends the help of --overlay.
func (f *overlayFlags) add(cmd *cobra.Command, effect string) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.dir, "overlay", "", "lay this component's manifest `DIR` over the payload"+effect)
	cmd.Flags().StringVar(&f.base, "base", "", "the overlay before the change, as a git revision or a directory (`REF`); files that only it has leave the payload")
	addComponentFlag(cmd, &f.component)
}

func addComponentFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "component", "", "the image tag `NAME` of a component's directory, which prefixes its files as 0000_50_NAME_")
}

func (f *overlayFlags) options() (payload.Options, error) {
	opts := payload.Options{Component: f.component}
	switch {
	case f.base == "" && f.cmd.Flags().Changed("base"):
		return opts, command.NotStarted(errors.New("--base is empty; give a git revision or a directory"))
	case f.dir == "" && f.base != "":
		return opts, command.NotStarted(errors.New("--base needs --overlay DIR, the component's manifest directory"))
	case f.dir == "":
		return opts, nil
	case f.component == "":
		return opts, command.NotStarted(errors.New("--overlay needs --component NAME, the component's image tag in the release"))
	}
	opts.Overlay, opts.OverlayPath = os.DirFS(f.dir), filepath.ToSlash(filepath.Clean(f.dir))
	_, unreadable := os.ReadDir(f.dir)
	if f.base == "" {
		return opts, command.NotStarted(unreadable)
	}
	var err error
	if opts.Base, err = f.openBase(); err != nil {
		return opts, command.NotStarted(err)
	}
	// Git removes a directory with its last file.
	if had, _ := fs.ReadDir(opts.Base, "."); len(had) > 0 && errors.Is(unreadable, fs.ErrNotExist) {
		command.Notef(f.cmd, "note: %s does not exist, so all files of the base count as deleted", f.dir)
		opts.Overlay, unreadable = fstest.MapFS{}, nil
	}
	return opts, command.NotStarted(unreadable)
}

func (f *overlayFlags) openBase() (fs.FS, error) {
	if info, err := os.Stat(f.base); err == nil && info.IsDir() {
		return os.DirFS(f.base), nil
	}
	base, err := gitdir.At(f.cmd.Context(), f.dir, f.base)
	if err != nil {
		return nil, fmt.Errorf("--base %q is neither a directory nor a revision that git can read (a shallow clone must fetch it first): %w", f.base, err)
	}
	return base, nil
}

// hint notes a component that the release does not know, whose files would be added beside their old copies.
func (f *overlayFlags) hint(p *loadedPayload) {
	tags := p.ImageTags()
	if f.dir == "" || len(tags) == 0 || slices.Contains(tags, f.component) {
		return
	}
	advice := "--component takes the image tag in image-references"
	if nearest, ok := suggest.Nearest(f.component, tags); ok {
		advice = fmt.Sprintf("did you mean %q?", nearest)
	}
	command.Notef(f.cmd, "note: the release has no component %q, so it counts as new; %s", f.component, advice)
}
