package oci

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// layer is what is kept of one layer: the entries in and above the wanted directories, and a file with their contents.
type layer struct {
	Entries []entry `json:"entries"`
	// Usage counts the entries that were not kept too.
	Usage usage `json:"usage"`

	data      *os.File
	temporary bool
}

func (l *layer) close() error {
	err := l.data.Close()
	if l.temporary {
		// Where an open file can be removed, it is gone already.
		_ = os.Remove(l.data.Name())
	}
	return err
}

type entryType string

const (
	regular   entryType = "file"
	directory entryType = "dir"
	symlink   entryType = "symlink"
	hardlink  entryType = "hardlink"
	whiteout  entryType = "whiteout" // hides Path of lower layers
	opaque    entryType = "opaque"   // hides what lower layers have inside Path
)

type entry struct {
	Path   string    `json:"path"`
	Type   entryType `json:"type"`
	Target string    `json:"target,omitempty"`
	Offset int64     `json:"offset,omitzero"`
	Size   int64     `json:"size,omitzero"`
}

// usage is how much of the limits has been spent.
type usage struct {
	Bytes int64 `json:"bytes"`
	Files int   `json:"files"`
}

func (u usage) plus(v usage) usage { return usage{u.Bytes + v.Bytes, u.Files + v.Files} }

func (u usage) check(at string) error {
	switch {
	case u.Bytes > MaxBytes:
		return contentErrorf("%q takes the unpacked image over the limit of %d GiB", at, MaxBytes>>30)
	case u.Files > MaxFiles:
		return contentErrorf("%q takes the image over the limit of %d files", at, MaxFiles)
	}
	return nil
}

// maxPath is Linux's PATH_MAX. It bounds the memory for names, and the depth of the tree.
const maxPath = 4096

// unpack reads a layer's blob, indexes in l the entries that affect dirs, and writes their contents to w.
// spent is the usage of the layers read before.
func (l *layer) unpack(blob io.Reader, dirs []string, spent usage, w io.Writer) error {
	stream, err := decompress(blob)
	if err != nil {
		return err
	}
	defer stream.Close()

	// Headers count for nothing in usage, but an archive can consist of them without end.
	const headers = MaxFiles * 2048
	bounded := &io.LimitedReader{R: stream, N: MaxBytes + headers}
	archive := tar.NewReader(bounded)
	buf := make([]byte, 256<<10)
	for offset := int64(0); ; {
		header, err := archive.Next()
		switch {
		case bounded.N == 0:
			return contentErrorf("its unpacked size exceeds the limit of %d GiB", MaxBytes>>30)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		l.Usage = l.Usage.plus(usage{min(max(header.Size, 0), MaxBytes+1), 1})
		if err := spent.plus(l.Usage).check(header.Name); err != nil {
			return err
		}
		e, err := entryOf(header)
		if err != nil {
			return err
		}
		if e.Type == "" || !affects(e.Path, dirs) {
			continue
		}
		if e.Type == regular {
			e.Offset = offset
			e.Size, err = io.CopyBuffer(w, archive, buf)
			if err != nil {
				return err
			}
			offset += e.Size
		}
		l.Entries = append(l.Entries, e)
	}
}

func affects(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) || within(dir, name) })
}

// entryOf interprets a tar header. Devices, pipes and the like get no Type.
func entryOf(h *tar.Header) (entry, error) {
	if len(h.Name) > maxPath || len(h.Linkname) > maxPath {
		return entry{}, contentErrorf("entry %.60q... has a name or target over the limit of %d bytes", h.Name, maxPath)
	}
	if within(path.Clean(strings.TrimLeft(h.Name, "/")), "..") {
		return entry{}, contentErrorf("entry %q points outside the image", h.Name)
	}
	e := entry{Path: rooted(h.Name)}
	dir, base := path.Split(e.Path)
	hidden, isWhiteout := strings.CutPrefix(base, ".wh.")
	switch {
	case hidden == ".wh..opq":
		e.Type, e.Path = opaque, rooted(dir)
	case isWhiteout && (hidden == "" || hidden == "." || hidden == ".."):
		return entry{}, contentErrorf("whiteout %q names no file", h.Name)
	case isWhiteout:
		e.Type, e.Path = whiteout, dir+hidden
	case h.Typeflag == tar.TypeDir:
		e.Type = directory
	case h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeGNUSparse:
		e.Type = regular
	case h.Typeflag == tar.TypeSymlink:
		e.Type, e.Target = symlink, h.Linkname
	case h.Typeflag == tar.TypeLink:
		e.Type, e.Target = hardlink, rooted(h.Linkname)
	}
	return e, nil
}

// decompress goes by content, because builders mislabel the media type of layers.
func decompress(blob io.Reader) (io.ReadCloser, error) {
	r := bufio.NewReaderSize(blob, 64<<10)
	magic, _ := r.Peek(4) // a failure comes again with the next read
	switch {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		return gzip.NewReader(r)
	case bytes.HasPrefix(magic, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	}
	return io.NopCloser(r), nil
}
