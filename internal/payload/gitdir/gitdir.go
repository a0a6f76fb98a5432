// Package gitdir reads a directory as it was at a git revision.
package gitdir

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing/fstest"
)

// At returns the files directly in dir at revision. The directory need not exist
// now, and the result is empty if it did not exist then.
func At(ctx context.Context, dir, revision string) (fs.FS, error) {
	if strings.HasPrefix(revision, "-") {
		return nil, fmt.Errorf("%q is not a git revision", revision)
	}
	start, rest := nearestExisting(dir)
	git := func(input string, args ...string) ([]byte, error) {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs"}, args...)...) //nolint:gosec // no shell
		cmd.Dir, cmd.Stdin, cmd.Stderr = start, strings.NewReader(input), &stderr
		out, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
		}
		return out, nil
	}
	id, err := git("", "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return nil, err
	}
	commit := string(bytes.TrimSpace(id))
	listing, err := git("", "ls-tree", "-z", "--name-only", commit, "--", rest+"/")
	if err != nil {
		return nil, err
	}
	var names []string
	var requests strings.Builder
	for name := range strings.SplitSeq(string(listing), "\x00") {
		if strings.Contains(name, "\n") {
			return nil, fmt.Errorf("the file name %q has a line break", name)
		}
		if name != "" {
			names = append(names, name)
			fmt.Fprintf(&requests, "%s:./%s\n", commit, name)
		}
	}
	out, err := git(requests.String(), "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks")
	if err != nil {
		return nil, err
	}
	return readBatch(bufio.NewReader(bytes.NewReader(out)), names)
}

// nearestExisting splits dir into a directory that exists and the path from there.
func nearestExisting(dir string) (start, rest string) {
	start, rest = filepath.Clean(dir), "."
	for {
		if _, err := os.Stat(start); err == nil || start == filepath.Dir(start) {
			return start, rest
		}
		start, rest = filepath.Dir(start), path.Join(filepath.Base(start), rest)
	}
}

func readBatch(in *bufio.Reader, names []string) (fs.FS, error) {
	files := fstest.MapFS{}
	for _, name := range names {
		var kind string
		var size int
		if _, err := fmt.Fscanf(in, "%s %d\n", &kind, &size); err != nil {
			return nil, fmt.Errorf("git has no content for %s: %w", name, err)
		}
		data := make([]byte, size+1) // a line break follows the content
		if _, err := io.ReadFull(in, data); err != nil {
			return nil, fmt.Errorf("read %s from git: %w", name, err)
		}
		switch kind {
		case "blob":
			files[path.Base(name)] = &fstest.MapFile{Data: data[:size]}
		case "tree":
		default: // a link that leads nowhere in the repository, and so must not read as a file
			files[path.Base(name)] = &fstest.MapFile{Mode: fs.ModeIrregular}
		}
	}
	return files, nil
}
