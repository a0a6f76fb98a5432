package safefile

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestTwoEditsAtOnceLoseNothing(t *testing.T) {
	for range 40 {
		dir := t.TempDir()
		path := filepath.Join(dir, "catalog.yaml")
		if err := Write(path, []byte("old")); err != nil {
			t.Fatal(err)
		}
		texts := []string{"a", "b"}
		errs := make([]error, len(texts))
		var wg sync.WaitGroup
		for i, text := range texts {
			wg.Go(func() { _, errs[i] = Edit(dir, []Change{{Path: path, Old: []byte("old"), New: []byte(text)}}) })
		}
		wg.Wait()
		winner := 0
		if errs[0] != nil {
			winner = 1
		}
		got, _ := os.ReadFile(path)
		left, _ := os.ReadDir(dir)
		if string(got) != texts[winner] || !errors.Is(errs[1-winner], ErrChanged) || len(left) != 1 {
			t.Fatalf("got %q among %v, with errors %v", got, left, errs)
		}
	}
}

func TestWriteDirFinishesAKilledRun(t *testing.T) {
	dir := t.TempDir()
	files := map[string][]byte{"a": []byte("1"), "sub/b": []byte("2")}
	_, err := newStage(dir)
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "a"), []byte("theirs"), 0o644)); err != nil {
		t.Fatal(err)
	}
	if err := WriteDir(dir, files); !errors.Is(err, ErrNotEmpty) {
		t.Fatalf("writing over other content: %v", err)
	}
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "a"), files["a"], 0o644), WriteDir(dir, files)); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(filepath.Join(dir, "sub", "b"))
	if left, _ := os.ReadDir(dir); string(got) != "2" || len(left) != 2 {
		t.Errorf("got %q among %v", got, left)
	}
}
