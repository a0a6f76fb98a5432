package oci

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// cache is a directory of files named by digest. The empty cache keeps nothing.
//
// A layer's file holds the contents of its entries, the layer as JSON, the offset of that JSON, and a checksum of all
// that. A file that is missing or damaged is fetched again, and one that cannot be stored is used and thrown away.
type cache string

const (
	cacheFormat   = "v1"
	cacheLifetime = 30 * 24 * time.Hour
	trailerSize   = 8 + crc32.Size
)

// Names in a layer are bytes, and need not be UTF-8.
var anyBytes = jsontext.AllowInvalidUTF8(true)

// openCache makes the directory, and drops from it what has not been used for a long time.
func openCache(dir string) cache {
	if dir == "" {
		return ""
	}
	dir = filepath.Join(dir, "images", cacheFormat)
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	files, _ := os.ReadDir(dir)
	for _, f := range files {
		if info, err := f.Info(); err == nil && time.Since(info.ModTime()) > cacheLifetime {
			_ = os.Remove(filepath.Join(dir, f.Name()))
		}
	}
	return cache(dir)
}

// path names the file for the part of a blob that is in dirs. A v1.Hash holds only hexadecimal digits.
func (c cache) path(digest v1.Hash, dirs []string) string {
	part := sha256.Sum256([]byte(strings.Join(dirs, "\x00")))
	return filepath.Join(string(c), fmt.Sprintf("%s-%x", digest.Hex, part[:8]))
}

// load returns nil unless the layer is there and whole.
func (c cache) load(digest v1.Hash, dirs []string) *layer {
	if c == "" {
		return nil
	}
	f, err := os.Open(c.path(digest, dirs))
	if err != nil {
		return nil
	}
	l := &layer{data: f}
	if !l.readIndex() {
		_ = f.Close()
		return nil
	}
	_ = os.Chtimes(f.Name(), time.Time{}, time.Now())
	return l
}

func (l *layer) readIndex() bool {
	info, err := l.data.Stat()
	if err != nil {
		return false
	}
	end := info.Size() - trailerSize
	var trailer [trailerSize]byte
	if _, err := l.data.ReadAt(trailer[:], end); err != nil {
		return false
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, l.data, end+8); err != nil || sum.Sum32() != binary.BigEndian.Uint32(trailer[8:]) {
		return false
	}
	start := int64(binary.BigEndian.Uint64(trailer[:]))
	return json.UnmarshalRead(io.NewSectionReader(l.data, start, end-start), l, anyBytes) == nil
}

// store makes a layer with fill, which writes the contents of the entries that it indexes.
func (c cache) store(digest v1.Hash, dirs []string, fill func(*layer, io.Writer) error) (*layer, error) {
	f, err := os.CreateTemp(string(c), "purser-layer-")
	if err != nil && c != "" {
		return cache("").store(digest, dirs, fill)
	}
	if err != nil {
		return nil, fmt.Errorf("create a temporary file for the layer: %w", err)
	}
	if c == "" {
		_ = os.Remove(f.Name()) // so that not even a kill leaves it behind
	}
	l := &layer{data: f, temporary: true}
	if err := l.write(fill); err != nil {
		_ = l.close()
		return nil, err
	}
	if c == "" {
		return l, nil
	}
	// Windows renames no open file.
	if err := f.Close(); err != nil {
		_ = l.close()
		return nil, err
	}
	name := f.Name()
	if os.Rename(name, c.path(digest, dirs)) == nil {
		name, l.temporary = c.path(digest, dirs), false
	}
	l.data, err = os.Open(name)
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *layer) write(fill func(*layer, io.Writer) error) error {
	sum := crc32.NewIEEE()
	w := bufio.NewWriterSize(io.MultiWriter(l.data, sum), 256<<10)
	if err := fill(l, w); err != nil {
		return err
	}
	var start int64
	for _, e := range l.Entries {
		start += e.Size
	}
	index, err := json.Marshal(l, anyBytes)
	if err != nil {
		return err
	}
	_, _ = w.Write(binary.BigEndian.AppendUint64(index, uint64(start))) // Flush reports a failure
	if err := w.Flush(); err != nil {
		return err
	}
	_, err = l.data.Write(sum.Sum(nil))
	return err
}
