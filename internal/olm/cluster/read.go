package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/manifest"
)

// ErrNoOLM is wrapped by the error of [Read] for files that hold no object of either OLM.
var ErrNoOLM = errors.New("no Subscription, ClusterServiceVersion, ClusterExtension or catalog")

// Read reads one cluster from files of saved objects, and from directories such as a must-gather, in which it
// reads the YAML and JSON files at any depth. The path "-" is stdin.
//
// A path that cannot be opened gives an [*fs.PathError]. Other errors are about the content, and have a location.
func Read(stdin io.Reader, paths ...string) (*State, error) {
	var files []file
	for _, path := range paths {
		found, err := list(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	objects, errs := parallel.TryMap(files, func(f file) ([]*manifest.Manifest, error) { return f.read(stdin) })
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	s, err := New(slices.Concat(objects...))
	if err != nil {
		return nil, err
	}
	s.Saved = true
	if !slices.ContainsFunc(InstalledKinds, s.Knows) {
		return nil, fmt.Errorf("found %w in %s", ErrNoOLM, strings.Join(paths, ", "))
	}
	return s, nil
}

// ReadEach is [Read] for each path by itself, since two clusters have objects of the same name. Among several paths,
// one without objects of an OLM may hold other kinds of the same cluster, so its error goes into skipped. It is
// an error if all are skipped.
func ReadEach(stdin io.Reader, paths []string) (states []*State, skipped []error, err error) {
	for _, path := range paths {
		state, err := Read(stdin, path)
		switch {
		case errors.Is(err, ErrNoOLM) && len(paths) > 1:
			skipped = append(skipped, err)
		case err != nil:
			return nil, skipped, err
		default:
			states = append(states, state)
		}
	}
	if len(states) == 0 && len(skipped) > 0 {
		return nil, skipped, skipped[0]
	}
	return states, skipped, nil
}

type file struct {
	path string
	// found is set for a file that the user did not name, which need not hold objects at all.
	found bool
	// promised is set if its place in a must-gather says that it holds one of our kinds.
	promised bool
}

func list(path string) ([]file, error) {
	if path == "-" {
		return []file{{path: path}}, nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []file{{path: path}}, err
	}
	var files []file
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
		name = filepath.Join(path, filepath.FromSlash(name))
		if entry.Type()&fs.ModeSymlink != 0 {
			if target, err := os.Stat(name); err == nil && target.IsDir() {
				return diag.Errorf(diag.Pos{File: name}, "a symbolic link to a directory is not followed; name its target")
			}
		}
		if place := gatheredAt(name); !entry.IsDir() && (place.wanted() || !place.builtIn() && mayHoldObjects(name)) {
			files = append(files, file{path: name, found: true, promised: place.wanted()})
		}
		return nil
	})
	return files, err
}

func (f file) open(stdin io.Reader) (io.ReadCloser, error) {
	switch {
	case f.path == "-":
		return io.NopCloser(stdin), nil
	case !f.found: // it may be a pipe from the shell
		return os.Open(f.path)
	}
	opened, err := document.Open(os.DirFS(filepath.Dir(f.path)), filepath.Base(f.path))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", filepath.Dir(f.path), err)
	}
	return opened, nil
}

// content returns at most limit bytes.
func (f file) content(stdin io.Reader, limit int64) ([]byte, error) {
	opened, err := f.open(stdin)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return io.ReadAll(io.LimitReader(opened, limit))
}

// startsAsObject matches the start of saved kubectl output.
var startsAsObject = regexp.MustCompile(`^(\s*(#.*|---|Warning: .*)\s*\n)*[\s{"]*(apiVersion|kind)"?:`)

// mayHoldObjects goes by the extension, and looks at the start of a file whose extension says nothing.
func mayHoldObjects(path string) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml", ".json":
		return true
	case "", ".txt", ".out":
		start, err := file{path: path, found: true}.content(nil, 1024)
		// A file that may not be read is an error later, and is not taken for absent.
		return errors.Is(err, fs.ErrPermission) || startsAsObject.Match(document.UTF8(start))
	}
	return false
}

func (f file) read(stdin io.Reader) ([]*manifest.Manifest, error) {
	raw, err := f.content(stdin, document.MaxInputSize+1)
	if err != nil {
		return nil, err
	}
	if isArchive(raw) {
		return nil, diag.Errorf(diag.Pos{File: f.path}, "this is an archive; extract it, and name the directory")
	}
	text := document.UTF8(raw)
	if f.found && !namesKind(text) {
		if f.promised && !bytes.Contains(text, []byte("items:")) {
			return nil, diag.Errorf(diag.Pos{File: f.path}, "the file is empty or cut short; gather it again, or remove it if the object is gone")
		}
		return nil, nil
	}
	if len(raw) > document.MaxInputSize {
		return nil, diag.Errorf(diag.Pos{File: f.path}, "the file is larger than the limit of %d MiB; save the objects again with -l '!%s'",
			document.MaxInputSize>>20, CopiedLabel)
	}
	if items, ok := splitLists(text); ok {
		var budget document.Budget
		objects, errs := parallel.TryMap(items, func(i item) ([]*manifest.Manifest, error) {
			return f.parse(document.Excerpt{Reader: budget.Count(bytes.NewReader(i.document())), Line: i.line})
		})
		if err := budget.Err(); err != nil {
			return nil, err
		}
		// An item may have failed only because it uses an anchor of another, so the whole has the last word.
		if len(errs) == 0 || len(text) > document.MaxSize {
			return slices.Concat(objects...), errors.Join(errs...)
		}
	}
	objects, err := f.parse(bytes.NewReader(raw))
	if err != nil && f.found && isForeign(raw) {
		return nil, nil
	}
	return objects, err
}

// parse returns the objects of our kinds.
func (f file) parse(r io.Reader) ([]*manifest.Manifest, error) {
	read, err := manifest.Read(f.path, r)
	if err != nil {
		return nil, err
	}
	if len(read.Warnings) > 0 { // outputs that were joined without "---" lose all but the last
		return nil, diag.Errorf(read.Warnings[0].Pos, "%s; %s", read.Warnings[0].Message, read.Warnings[0].Remedy)
	}
	var objects []*manifest.Manifest
	for _, m := range read.Manifests {
		if _, wanted := kindOf(m); wanted {
			objects = append(objects, m)
		} else if m.ID.Group == "" && isKindName(m.ID.Kind) {
			return nil, diag.Errorf(m.Pos, "the %s %s has no apiVersion of the form GROUP/VERSION", m.ID.Kind, m.ID.Name)
		}
	}
	return objects, nil
}

func isKindName(name string) bool {
	return slices.ContainsFunc(allKinds, func(k Kind) bool { return k.Name == name })
}

// isForeign reports whether a file is well-formed and only mentions one of our kinds, as a catalog or API discovery does.
func isForeign(raw []byte) bool {
	stream, err := document.Split("", bytes.NewReader(raw))
	return err == nil && !slices.ContainsFunc(stream.Documents, func(doc document.Document) bool {
		var top struct {
			Kind  string         `json:"kind"`
			Items jsontext.Value `json:"items"`
		}
		data, err := doc.JSON()
		return err != nil || json.Unmarshal(data, &top) != nil || top.Items != nil || isKindName(top.Kind) || len(doc.Repeats()) > 0
	})
}

func isArchive(raw []byte) bool {
	const tarMagicAt = 257
	return bytes.HasPrefix(raw, []byte("\x1f\x8b")) || bytes.HasPrefix(raw, []byte("PK\x03\x04")) ||
		bytes.HasPrefix(raw[min(tarMagicAt, len(raw)):], []byte("ustar\x00")) ||
		bytes.HasPrefix(raw[min(tarMagicAt, len(raw)):], []byte("ustar  \x00"))
}

// namesKind reports whether text gives one of our kinds as the value of a key "kind". Most files
// of a must-gather do not, and so are never parsed.
func namesKind(text []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte("kind"))
		if !found {
			return false
		}
		text = rest
		value, isKey := bytes.CutPrefix(bytes.TrimLeft(rest, "\"' \t"), []byte(":"))
		value = bytes.TrimLeft(value, "\"' \t\r\n")
		if isKey && slices.ContainsFunc(allKinds, func(k Kind) bool { return bytes.HasPrefix(value, []byte(k.Name)) }) {
			return true
		}
	}
}
