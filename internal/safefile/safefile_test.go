package safefile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWriteKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, []byte("old"), 0o600), os.Symlink("target", link), Write(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(target)
	if info, _ := os.Stat(target); string(got) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("the target has %q and mode %v", got, info.Mode())
	}
}

func TestWriteDirIsAllOrNothing(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	if err := WriteDir(dir, map[string][]byte{"a": nil, "../../escape": nil}); err == nil {
		t.Error("a name that leaves the directory was accepted")
	}
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("a failed write left %v", left)
	}
	for _, dir := range []string{dir, t.TempDir()} {
		if err := WriteDir(dir, map[string][]byte{"sub/a": []byte("x")}); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(filepath.Join(dir, "sub", "a"))
		if entries, _ := os.ReadDir(dir); string(got) != "x" || len(entries) != 1 {
			t.Errorf("got %q among %v", got, entries)
		}
		if err := WriteDir(dir, nil); !errors.Is(err, ErrNotEmpty) {
			t.Errorf("writing over files: %v", err)
		}
	}
}
