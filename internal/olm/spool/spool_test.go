package spool

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
)

func TestACatalogPastTheMemoryLimitIsWrittenWhole(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	s := Spool{Format: catalog.JSON}
	defer s.Close()
	var blobs []catalog.Blob
	var entries []Entry
	for i := range 24 {
		pkg := []string{"z", "", "a"}[i%3]
		blob := catalog.Blob{Schema: "example.note", Package: pkg,
			JSON: fmt.Appendf(nil, `{"n":%d,"text":%q}`, i, strings.Repeat("x", inMemory/16))}
		entry, err := s.Add(blob)
		if err != nil {
			t.Fatal(err)
		}
		blobs, entries = append(blobs, blob), append(entries, entry)
	}
	if s.filed == 0 || s.kept > inMemory {
		t.Errorf("%d bytes are in memory and %d in the file", s.kept, s.filed)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("a kill would leave %s", left[0].Name())
	}

	var got, want bytes.Buffer
	if err := s.Write(&got, entries); err != nil {
		t.Fatal(err)
	}
	if err := catalog.Write(&want, blobs, catalog.JSON); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Errorf("the text differs from that of catalog.Write (error: %v)", err)
	}
	files, err := s.Files(entries)
	wantFiles, _ := catalog.Files(blobs, catalog.JSON)
	if err != nil || len(files) != 3 {
		t.Fatalf("got %d files and %v, want 3", len(files), err)
	}
	for name, content := range files {
		if text, err := content(); err != nil || !bytes.Equal(text, wantFiles[name]) {
			t.Errorf("%s differs from that of catalog.Files (error: %v)", name, err)
		}
	}
}
