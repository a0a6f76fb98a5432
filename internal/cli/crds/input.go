package crds

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purser/purser/internal/crds/chart"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/manifest"
)

// readPaths reads the objects in files, in directories at any depth and, for "-", in stdin.
func readPaths(stdin io.Reader, stderr io.Writer, paths []string) ([]*manifest.Manifest, error) {
	var files []string
	for _, path := range paths {
		found, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		files = append(files, slices.DeleteFunc(found, func(file string) bool { return slices.Contains(files, file) })...)
	}
	var budget document.Budget
	read, errs := parallel.TryMap(files, func(path string) (manifest.File, error) { return readManifests(stdin, path, &budget) })
	if len(errs) > 0 {
		return nil, cmp.Or(budget.Err(), errors.Join(errs...))
	}
	var manifests []*manifest.Manifest
	for _, file := range read {
		for _, warning := range file.Warnings {
			fmt.Fprintln(stderr, report.Clean(fmt.Sprintf("%s: warning: %s", warning.Pos, warning.Message)))
		}
		manifests = append(manifests, file.Manifests...)
	}
	return manifests, nil
}

func filesAt(path string) ([]string, error) {
	// A file that is named outright may be a pipe, and may have any name.
	if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() {
		return []string{path}, nil
	}
	files, err := walkManifests(path, map[string]bool{})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s contains no .yaml, .yml or .json file", path)
	}
	return files, err
}

// walkManifests follows links, entering each real directory once. It skips
// hidden names, such as .git and the second copy within a mounted ConfigMap.
func walkManifests(dir string, entered map[string]bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil || entered[resolved] {
		return nil, err
	}
	entered[resolved] = true
	var files []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		extension := strings.ToLower(filepath.Ext(strings.TrimSuffix(path, ".gz")))
		switch info, err := os.Stat(path); {
		case err != nil:
			return nil, err
		case info.IsDir():
			below, err := walkManifests(path, entered)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case !slices.Contains([]string{".yaml", ".yml", ".json"}, extension):
		case !info.Mode().IsRegular():
			return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
		case strings.HasPrefix(entry.Name(), "kustomization."):
			return nil, fmt.Errorf("%s: purser does not run kustomize; pipe the output of 'kubectl kustomize' into "+
				"it, with - as the path", path)
		default:
			files = append(files, path)
		}
	}
	return files, nil
}

func readManifests(stdin io.Reader, path string, budget *document.Budget) (manifest.File, error) {
	if path == "-" {
		return manifest.Read("stdin", budget.Count(stdin))
	}
	f, err := os.Open(path)
	if err != nil {
		return manifest.File{}, err
	}
	defer f.Close()
	if filepath.Ext(path) != ".gz" {
		return manifest.Read(path, budget.Count(f))
	}
	unpacked, err := gzip.NewReader(f)
	if err != nil {
		return manifest.File{}, fmt.Errorf("%s: %w", path, err)
	}
	// This is the one reader in the standard library that fails, rather than ends, at its limit.
	file, err := manifest.Read(path, budget.Count(http.MaxBytesReader(nil, unpacked, chart.MaxInput)))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("%s unpacks to more than the limit of %d MiB", path, chart.MaxInput>>20)
	}
	return file, err
}
