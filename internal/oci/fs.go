package oci

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"
)

// Open makes a flattened tree an fs.FS.
func (n *node) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	switch n := n.at(name); {
	case n == nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	case n.children != nil:
		return &openDir{info{path.Base(name), n}, slices.Sorted(maps.Keys(n.children))}, nil
	case n.content != nil:
		return &openFile{info{path.Base(name), n}, io.NewSectionReader(n.content, 0, n.size())}, nil
	case n.err != nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: n.err}
	default:
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("symbolic link without a target")}
	}
}

type info struct {
	name string
	node *node
}

func (i info) Name() string     { return i.name }
func (i info) Size() int64      { return i.node.size() }
func (i info) IsDir() bool      { return i.node.children != nil }
func (info) ModTime() time.Time { return time.Time{} }
func (info) Sys() any           { return nil }

func (i info) Mode() fs.FileMode {
	switch {
	case i.IsDir():
		return fs.ModeDir | 0o555
	case i.node.content == nil:
		return fs.ModeSymlink | 0o777
	}
	return 0o444
}

type openFile struct {
	info info
	*io.SectionReader
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (*openFile) Close() error                 { return nil }

type openDir struct {
	info   info
	unread []string
}

func (d *openDir) Stat() (fs.FileInfo, error) { return d.info, nil }
func (*openDir) Close() error                 { return nil }

func (d *openDir) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: d.info.name, Err: errors.New("is a directory")}
}

func (d *openDir) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(d.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.unread) {
		n = len(d.unread)
	}
	entries := make([]fs.DirEntry, n)
	for i, name := range d.unread[:n] {
		entries[i] = fs.FileInfoToDirEntry(info{name, d.info.node.children[name]})
	}
	d.unread = d.unread[n:]
	return entries, nil
}
