package oci

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// node is a file, a directory or a symbolic link of the stacked layers.
type node struct {
	children map[string]*node  // of a directory, and then not nil
	content  *io.SectionReader // of a file
	target   string            // of a link
	err      error             // why a link leads to nothing
}

func newDir() *node { return &node{children: map[string]*node{}} }

// tree stacks layers, of which only dirs were unpacked.
type tree struct {
	root *node
	dirs []string
	// missing lists the targets of links that are outside dirs. The tree is right only if there are none.
	missing []string
	count   usage
}

var errLinkCycle = errors.New("symbolic link forms a cycle")

// stack applies layers, which are given from the top down, and returns the layout's directories without links.
func (t *tree) stack(layers []*layer, l layout) (*node, error) {
	t.root = newDir()
	for _, layer := range slices.Backward(layers) {
		if err := t.apply(layer); err != nil {
			return nil, err
		}
	}
	view := newDir()
	for _, dir := range l.dirs {
		n, err := t.flatten(dir, nil)
		switch {
		case err != nil:
			return nil, err
		case n.children != nil && dir == l.root:
			return n, nil
		case n.children != nil:
			view.children[dir] = n
		}
	}
	if len(view.children) == 0 && len(t.missing) == 0 {
		return nil, contentErrorf("the image holds no %s: it has no directory /%s", l.kind, strings.Join(l.dirs, " or /"))
	}
	return view, nil
}

func (t *tree) apply(l *layer) error {
	// Whiteouts hide lower layers only, wherever they are in their own layer.
	for _, e := range l.Entries {
		if dir := t.root.at(path.Dir(e.Path)); e.Type == whiteout && dir != nil {
			delete(dir.children, path.Base(e.Path))
		} else if dir := t.root.at(e.Path); e.Type == opaque && dir != nil {
			clear(dir.children)
		}
	}
	for _, e := range l.Entries {
		if e.Type == whiteout || e.Type == opaque || e.Path == "." {
			continue
		}
		dir, err := t.makeParents(e.Path)
		if err != nil {
			return err
		}
		name := path.Base(e.Path)
		switch old := dir.children[name]; e.Type {
		case regular:
			dir.children[name] = &node{content: io.NewSectionReader(l.data, e.Offset, e.Size)}
		case symlink:
			dir.children[name] = &node{target: e.Target}
		case hardlink:
			dir.children[name] = t.hardLink(e)
		case directory:
			if old == nil || old.children == nil {
				dir.children[name] = newDir()
			}
		}
	}
	return nil
}

func (t *tree) hardLink(e entry) *node {
	t.require(e.Target)
	if n := t.root.at(e.Target); n != nil && n.children == nil {
		return n
	}
	return &node{err: fmt.Errorf("hard link to /%s, which is not a file in the image", e.Target)}
}

func (t *tree) require(name string) {
	if !withinAny(name, t.dirs) && !withinAny(name, t.missing) {
		t.missing = append(t.missing, name)
	}
}

// at returns the node with that name, following no link, or nil.
func (n *node) at(name string) *node {
	for part := range strings.SplitSeq(name, "/") {
		if n != nil && part != "." {
			n = n.children[part]
		}
	}
	return n
}

func (t *tree) makeParents(name string) (*node, error) {
	n := t.root
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		if part == "." {
			break
		}
		if n.children[part] == nil {
			n.children[part] = newDir()
			t.count.Files++
			if t.count.Files > MaxFiles {
				return nil, t.count.check(name)
			}
		}
		n = n.children[part]
		if n.children == nil {
			return nil, contentErrorf("entry %q is under %q, which is a link or a file", name, part)
		}
	}
	return n, nil
}

// follow returns the name that name leads to, with no link left in it.
func (t *tree) follow(name string) (string, error) {
	const maxLinks = 40 // as on Linux
	done, todo := ".", strings.Split(name, "/")
	for links := 0; len(todo) > 0; {
		next := rooted(done + "/" + todo[0])
		todo = todo[1:]
		n := t.root.at(next)
		if n == nil || n.target == "" {
			done = next
			continue
		}
		links++
		if links > maxLinks {
			return "", errLinkCycle
		}
		if path.IsAbs(n.target) {
			done = "."
		}
		todo = append(strings.Split(n.target, "/"), todo...)
	}
	return done, nil
}

// flatten copies the tree at name, replacing each link with its target. parents are the directories
// being copied. As on a disk, a broken link is an error only for whoever opens it.
func (t *tree) flatten(name string, parents []*node) (*node, error) {
	resolved, err := t.follow(name)
	if err != nil {
		return &node{err: err}, nil //nolint:nilerr // kept for whoever opens the link
	}
	n := t.root.at(resolved)
	if slices.Contains(parents, n) {
		return &node{err: errLinkCycle}, nil
	}
	t.require(resolved)
	if n == nil {
		return &node{err: fmt.Errorf("symbolic link to /%s: %w", resolved, fs.ErrNotExist)}, nil
	}
	// Links let a small image expand to a huge tree, so the copy has to keep to the limits too.
	t.count = t.count.plus(usage{n.size(), 1})
	if err := t.count.check(name); err != nil || n.children == nil {
		return n, err
	}
	dir := newDir()
	for _, child := range slices.Sorted(maps.Keys(n.children)) {
		dir.children[child], err = t.flatten(path.Join(resolved, child), append(parents, n))
		if err != nil {
			return nil, err
		}
	}
	return dir, nil
}

func (n *node) size() int64 {
	if n.content == nil {
		return 0
	}
	return n.content.Size()
}
