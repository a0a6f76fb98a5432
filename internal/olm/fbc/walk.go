package fbc

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
)

// IgnoreFile lists, by gitignore's rules, the files that are not catalog data.
const IgnoreFile = ".indexignore"

// Listing is the files of a catalog.
type Listing struct {
	Files []string // in the order of a walk by name
	// Unreadable lists the links that cannot be followed.
	Unreadable []*diag.PosError
	// Untidy lists what we can read and opm refuses.
	Untidy []Untidiness

	all bool // ignore files are files like any other

	// opm takes a byte order mark for part of the first pattern.
	ours, opms []gitignore.Pattern
	marked     string // the last ignore file with such a mark
}

// Untidiness is something that purser can read and opm does not.
type Untidiness struct {
	Pos             diag.Pos
	Message, Remedy string
}

// List finds the files under the root of fsys that no ignore file excludes.
func List(fsys fs.FS) (*Listing, error) {
	if fsys == nil {
		return nil, errors.New("read the catalog: the file system is nil")
	}
	l := &Listing{}
	return l, l.walk(fsys, ".", false)
}

// ListAll finds every file under the root of fsys, whatever the ignore files say.
func ListAll(fsys fs.FS) (*Listing, error) {
	l := &Listing{all: true}
	return l, l.walk(fsys, ".", false)
}

// Ignores reports whether the ignore files exclude a file of this name.
func (l *Listing) Ignores(name string) bool { return matches(l.ours, name) }

func matches(patterns []gitignore.Pattern, name string) bool {
	return len(patterns) > 0 && gitignore.NewMatcher(patterns).Match(strings.Split(name, "/"), false)
}

func (l *Listing) walk(fsys fs.FS, dir string, linked bool) error {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return err
	}
	isIgnoreFile := func(e fs.DirEntry) bool { return !l.all && e.Name() == IgnoreFile && !e.IsDir() }
	if slices.ContainsFunc(entries, isIgnoreFile) {
		if err := l.readPatterns(fsys, dir); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir():
			// An excluded directory is entered too, since a later pattern may bring a file back.
			err = l.walk(fsys, name, linked)
		case isIgnoreFile(entry):
		case l.Ignores(name):
			l.checkOPMIgnores(name)
		case entry.Type()&fs.ModeSymlink != 0:
			err = l.follow(fsys, name, linked)
		default:
			l.Files = append(l.Files, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Listing) checkOPMIgnores(name string) {
	if l.marked != "" && !matches(l.opms, name) {
		l.Untidy = append(l.Untidy, Untidiness{
			Pos:     diag.Pos{File: l.marked, Line: 1},
			Message: "because of a byte order mark, opm does not ignore " + name,
			Remedy:  saveAsUTF8,
		})
	}
}

// follow takes a link to a directory only outside any other, which bounds the walk
// whatever the links are.
func (l *Listing) follow(fsys fs.FS, name string, linked bool) error {
	pos := diag.Pos{File: name}
	refuse := func(why string) error {
		l.Unreadable = append(l.Unreadable, &diag.PosError{Pos: pos, Err: errors.New(why)})
		return nil
	}
	target, err := fs.Stat(fsys, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse("the target of the symbolic link does not exist")
	case err != nil:
		return refuse("the symbolic link cannot be followed: " + cause(err).Error())
	case !target.IsDir():
		l.Files = append(l.Files, name)
		return nil
	case isAncestor(fsys, name, target):
		return refuse("the symbolic link makes a cycle: it points to a directory that contains it")
	case linked:
		return refuse("the symbolic link to a directory is inside another linked directory, which may make a cycle")
	}
	l.Untidy = append(l.Untidy,
		Untidiness{pos, "opm refuses a symbolic link to a directory",
			"put the directory itself here, or link its files one by one"})
	return l.walk(fsys, name, true)
}

func isAncestor(fsys fs.FS, name string, target fs.FileInfo) bool {
	for name != "." {
		name = path.Dir(name)
		if info, err := fs.Stat(fsys, name); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}

// cause strips the path from an error whose location already gives it.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (l *Listing) readPatterns(fsys fs.FS, dir string) error {
	name := path.Join(dir, IgnoreFile)
	f, err := document.Open(fsys, name)
	if err != nil {
		return err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, document.MaxSize+1))
	if err != nil {
		return err
	}
	if len(raw) > document.MaxSize {
		return diag.Errorf(diag.Pos{File: name}, "the file is larger than the limit of %d MiB", document.MaxSize>>20)
	}
	text := document.UTF8(raw)
	if !bytes.Equal(text, raw) {
		l.marked = name
	}
	l.ours = append(l.ours, patterns(text, dir)...)
	l.opms = append(l.opms, patterns(raw, dir)...)
	return nil
}

func patterns(text []byte, dir string) []gitignore.Pattern {
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	var list []gitignore.Pattern
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			list = append(list, gitignore.ParsePattern(line, domain))
		}
	}
	return list
}
