package payload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/manifest"
)

// ImageTags returns the tags of the release's image-references, in order.
// A component's name is one of them.
func (p *Payload) ImageTags() []string { return slices.Sorted(maps.Keys(p.orEmpty().images)) }

// InOverlay reports whether the file of a position is the overlay's, or its base's.
// The directory alone does not tell: most components call theirs "manifests", as the CVO does.
func (p *Payload) InOverlay(file string) bool {
	p = p.orEmpty()
	return file != "" && file == p.overlayImages || slices.Contains(slices.Collect(maps.Values(p.overlayFiles)), file)
}

// Base returns the payload before the change: the same release, with [Options.Base]
// as its overlay. It fails if p was loaded without a base.
func (p *Payload) Base() (*Payload, error) {
	if p.orEmpty().source == nil {
		return nil, errors.New("the payload was loaded without an overlay and a base")
	}
	opts := p.options
	opts.Overlay = opts.Base
	parsed := map[string]*file{}
	for _, f := range p.files {
		if !f.overlaid {
			parsed[f.path] = f
		}
	}
	return load(p.source, opts, parsed)
}

// overlay lays opts.Overlay over the release's files.
func (p *Payload) overlay(release []located, opts Options) ([]located, error) {
	files, err := manifestFiles(opts.Overlay, ".")
	if err != nil {
		return nil, fmt.Errorf("overlay %s: %w", opts.OverlayPath, err)
	}
	var base []located
	if opts.Base != nil {
		if base, err = manifestFiles(opts.Base, "."); err != nil {
			return nil, fmt.Errorf("base of %s: %w", opts.OverlayPath, err)
		}
	} else if len(files) == 0 {
		return nil, fmt.Errorf("the overlay %s has no .yaml, .yml or .json file", opts.OverlayPath)
	}
	s := slots{component: opts.Component, release: map[string]located{}, names: map[string]string{}, taken: map[string]bool{}}
	for _, f := range release {
		if !f.own {
			s.release[f.name] = f
		}
	}
	references := p.readImageReferences(opts.Overlay, opts.OverlayPath, files)
	placeholders := references.tags

	// The base decides whether to replace placeholders, so that both sides of a change are treated alike.
	shipped := placeholders
	if opts.Base != nil {
		s.assign(renamed(base, opts.Component), true)
		shipped, _ = readPlaceholders(opts.Base, "")
	} else {
		s.assign(renamed(files, opts.Component), true)
	}
	var b *build
	if !s.keepsPlaceholders(p.newBuild(shipped)) {
		b = p.newBuild(placeholders)
	}
	if opts.Base != nil {
		s.assign(renamed(files, opts.Component), false)
	}
	p.overlayFiles, p.overlayImages = map[string]string{}, path.Join(opts.OverlayPath, imagesFile)
	for at, name := range s.names {
		p.overlayFiles[name] = path.Join(opts.OverlayPath, at)
	}
	for _, f := range files {
		f.name, f.path, f.overlaid, f.build = s.names[f.at], path.Join(opts.OverlayPath, f.at), true, b
		if earlier, ok := s.release[f.name]; ok && references.missing {
			references.shipped = append(references.shipped, earlier.peek()...)
		}
	}
	files = append(files, slices.DeleteFunc(release, func(f located) bool { return !f.own && s.taken[f.name] })...)
	slices.SortStableFunc(files, inReadingOrder)
	return files, nil
}

// slots finds the name that each of a component's files has in a release. A
// release does not record whose a file is, so a file of the same name may be
// an earlier version, to replace, or another component's, to keep.
type slots struct {
	component string
	release   map[string]located
	// names has the name in the release by that in the directory, and taken those names.
	names map[string]string
	taken map[string]bool
}

// assign names the files that have no name yet. If they may have shipped, one
// whose objects all differ is still known by the component in its name.
func (s *slots) assign(files []located, mayHaveShipped bool) {
	ours := map[string]bool{s.component: true}
	for _, f := range files {
		if s.names[f.at] != "" {
			continue
		}
		if name := s.earlierVersion(f); name != "" {
			s.names[f.at], s.taken[name] = name, true
			ours[componentIn(name)] = true
		}
	}
	for _, f := range files {
		if s.names[f.at] != "" {
			continue
		}
		named := componentIn(f.name)
		replaces := strings.HasPrefix(f.name, "0000_50_"+s.component+"_") ||
			mayHaveShipped && (ours[named] || named != "" && strings.Contains(s.component, named) || len(f.objects()) == 0)
		name := f.name
		for n := 2; s.taken[name] || !replaces && s.release[name].file != nil; n++ {
			name = numbered(f.name, n)
		}
		s.names[f.at], s.taken[name] = name, true
	}
}

// earlierVersion returns the release's file that has f's name, numbered or not, and one of its objects.
func (s *slots) earlierVersion(f located) string {
	objects := f.objects()
	best, most := "", 0
	for name, n := f.name, 2; s.release[name].file != nil; name, n = numbered(f.name, n), n+1 {
		shared := slices.DeleteFunc(s.release[name].objects(), func(id manifest.ID) bool { return !slices.Contains(objects, id) })
		if !s.taken[name] && len(shared) > most {
			best, most = name, len(shared)
		}
	}
	return best
}

// keepsPlaceholders reports a release that was put together without a build.
func (s *slots) keepsPlaceholders(b *build) bool {
	for name := range s.taken {
		if f, ok := s.release[name]; ok {
			if text := f.peek(); !bytes.Equal(b.replace(text), text) {
				return true
			}
		}
	}
	return false
}

func componentIn(name string) string {
	if parts := fileNameForm().FindStringSubmatch(name); parts != nil {
		return parts[2]
	}
	return ""
}

// numbered is the name of the nth file that a release build finds under one name.
func numbered(name string, n int) string {
	ext := path.Ext(name)
	return fmt.Sprintf("%s_%d%s", strings.TrimSuffix(name, ext), n, ext)
}

// peek returns what can be read of the file. [Payload.read] reports what cannot.
func (f located) peek() []byte {
	in, err := document.Open(f.fsys, f.at)
	if err != nil {
		return nil
	}
	defer in.Close()
	raw, _ := io.ReadAll(io.LimitReader(in, document.MaxSize))
	return raw
}

func (f located) objects() []manifest.ID {
	manifests, _ := f.parse(bytes.NewReader(f.peek()))
	ids := make([]manifest.ID, len(manifests))
	for i, m := range manifests {
		ids[i] = m.ID
	}
	return ids
}

// readComponentFile reads a file that has yet to go through a release build.
func (p *Payload) readComponentFile(f located, in io.Reader) error {
	raw, err := io.ReadAll(io.LimitReader(in, document.MaxSize+1))
	if err != nil {
		return fmt.Errorf("read %s: %w", f.path, err)
	}
	built := raw
	if f.build != nil {
		built = f.build.replace(raw)
	}
	f.manifests, f.problems = f.parse(f.budget.Count(io.MultiReader(bytes.NewReader(built), in)))
	if fatalError(f.problems) == nil {
		f.problems = append(f.problems, p.buildProblems(f.path, document.UTF8(raw))...)
		f.pullSpecs = f.references.uncovered(document.UTF8(raw), f.manifests)
	}
	return nil
}
