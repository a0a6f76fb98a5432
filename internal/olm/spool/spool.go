// Package spool writes a catalog of any size in little memory. Blobs are read in one order and
// written in another, so the text of each waits in a temporary file.
package spool

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/safefile"
)

// inMemory is how much text is kept before a file is needed, so that one operator's catalog needs none.
const inMemory = 8 << 20

// Spool holds formatted blobs. It is safe for concurrent use, and must be closed.
type Spool struct {
	Format catalog.Format

	mu          sync.Mutex
	kept, filed int64
	file        *os.File
}

// Entry stands for a blob in a spool.
type Entry struct {
	key fbc.Key
	pos diag.Pos
	// The blob is in text, or else in this part of the file.
	text         []byte
	offset, size int64
}

// Add formats a blob and keeps it.
func (s *Spool) Add(b catalog.Blob) (Entry, error) {
	var text bytes.Buffer
	if err := catalog.Write(&text, []catalog.Blob{b}, s.Format); err != nil {
		return Entry{}, err
	}
	e := Entry{key: fbc.Key{Schema: b.Schema, Package: b.Package, Name: b.Name}, pos: b.Pos, size: int64(text.Len())}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept+e.size <= inMemory {
		s.kept, e.text = s.kept+e.size, text.Bytes()
		return e, nil
	}
	if err := s.append(text.Bytes()); err != nil {
		return Entry{}, fmt.Errorf("keep a large catalog in a temporary file (TMPDIR says where): %w", err)
	}
	e.offset, s.filed = s.filed, s.filed+e.size
	return e, nil
}

func (s *Spool) append(text []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "purser-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; Windows refuses, and Close tries again
	}
	_, err = s.file.WriteAt(text, s.filed)
	return err
}

// Close removes the temporary file.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

// Write prints entries as [catalog.Write] prints their blobs.
func (s *Spool) Write(w io.Writer, entries []Entry) error {
	var buffer []byte
	for _, e := range slices.SortedStableFunc(slices.Values(entries), func(a, b Entry) int { return a.key.Compare(b.key) }) {
		text := e.text
		if text == nil {
			buffer = slices.Grow(buffer[:0], int(e.size))[:e.size]
			if _, err := s.file.ReadAt(buffer, e.offset); err != nil {
				return err
			}
			text = buffer
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}

// Files lays entries out as [catalog.Files] lays out their blobs.
func (s *Spool) Files(entries []Entry) (map[string]safefile.Content, error) {
	byFile := map[string][]Entry{}
	files := map[string]safefile.Content{}
	for _, e := range entries {
		name, err := e.key.File(string(s.Format))
		if err != nil {
			return nil, &diag.PosError{Pos: e.pos, Err: err}
		}
		byFile[name] = append(byFile[name], e)
		files[name] = func() ([]byte, error) {
			var text bytes.Buffer
			err := s.Write(&text, byFile[name])
			return text.Bytes(), err
		}
	}
	return files, nil
}
