package generate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/project"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/safefile"
)

func (j *job) packageNames() map[string]bool {
	names := map[string]bool{}
	for _, b := range j.blobs {
		if b.Package != "" {
			names[b.Package] = true
		}
	}
	return names
}

// keptBlobs returns the blobs of the files that are not generated. It refuses
// one that cannot be read, and a generated one that would lose another package.
func (j *job) keptBlobs() ([]catalog.Blob, error) {
	var kept []catalog.Blob
	packages := j.packageNames()
	for _, file := range j.committed.files {
		foreign := slices.IndexFunc(file.blobs, func(b catalog.Blob) bool {
			return b.Schema == fbc.SchemaBundle && !packages[b.Package]
		})
		switch generated := file.isGenerated(packages); {
		case generated && foreign >= 0:
			b := file.blobs[foreign]
			return nil, diag.Errorf(b.Pos, "generating this file would lose package %q, which %s does not describe; "+
				"move that package to another directory, or remove the file", b.Package, j.Template)
		case generated:
		case file.damage != nil:
			return nil, fmt.Errorf("%w; this file is not generated, so correct it, remove it or list it in %s",
				file.damage, fbc.IgnoreFile)
		default:
			kept = append(kept, file.blobs...)
		}
	}
	return kept, nil
}

// planFiles puts the removals last, so that an interrupted run loses no bundle.
func planFiles(jobs []*job) ([]safefile.Change, error) {
	texts := &printer{texts: map[printKey]func() ([]byte, error){}}
	perTarget, errs := parallel.TryMap(jobs, func(j *job) ([]safefile.Change, error) { return j.writes(texts) })
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	all := slices.Concat(perTarget...)
	writes := slices.DeleteFunc(slices.Clone(all), func(c safefile.Change) bool { return c.Remove })
	return append(writes, slices.DeleteFunc(all, func(c safefile.Change) bool { return !c.Remove })...), nil
}

// writes lists the changes to the target's files. By name, bundles come before the channels that need them.
func (j *job) writes(texts *printer) ([]safefile.Change, error) {
	files, err := j.layOut()
	if err != nil {
		return nil, err
	}
	var changes []safefile.Change
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if j.committed.listing.Ignores(name) {
			return nil, j.errorf("its %s hides the generated file %s", fbc.IgnoreFile, name)
		}
		change, err := j.read(name)
		if err == nil {
			change.New, err = texts.print(files[name], j.Target, change.Old)
		}
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(change.Old, change.New) {
			changes = append(changes, change)
		}
	}
	packages := j.packageNames()
	for _, file := range j.committed.files {
		if files[file.name] != nil || !file.isGenerated(packages) {
			continue
		}
		change, err := j.read(file.name)
		if err != nil {
			return nil, err
		}
		change.Remove = true
		changes = append(changes, change)
	}
	return changes, nil
}

// read starts a change with what a file has now.
func (j *job) read(name string) (safefile.Change, error) {
	change := safefile.Change{Path: filepath.Join(j.Directory, filepath.FromSlash(name))}
	info, err := os.Stat(change.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return change, nil
	case err == nil && !info.Mode().IsRegular():
		return change, fmt.Errorf("%s is not a regular file", change.Path)
	}
	change.Old, err = os.ReadFile(change.Path)
	return change, err
}

// layOut returns the blobs of each file, by its slash-separated name.
func (j *job) layOut() (map[string][]catalog.Blob, error) {
	ext := "." + string(j.Format)
	if j.Layout == project.OneFile {
		return map[string][]catalog.Blob{"catalog" + ext: j.blobs}, nil
	}
	if packages := j.packageNames(); len(packages) > 1 {
		return nil, j.errorf("the split layout holds one package, and %s has %d", j.Template, len(packages))
	}
	versions := map[string]string{}
	for _, b := range j.model.Package(ofSchema(j.blobs, fbc.SchemaBundle)[0].Package).Bundles {
		if versions[b.Name] = b.Version.String(); len(b.Version.Semver.Build) > 0 {
			versions[b.Name] = b.Version.Semver.String()
		}
	}
	files, folded := map[string][]catalog.Blob{}, map[string]string{}
	for _, b := range j.blobs {
		name := "package" + ext
		switch b.Schema {
		case fbc.SchemaChannel:
			name = "channels/channel-" + b.Name + ext
			if strings.ContainsAny(b.Name, `/\`) {
				return nil, diag.Errorf(b.Pos, "channel %q cannot be part of a file's name; use the layout %q", b.Name, project.OneFile)
			}
		case fbc.SchemaBundle:
			name = "bundles/bundle-v" + versions[b.Name] + ext
		}
		if other := folded[strings.ToLower(name)]; other != "" && other != name {
			return nil, diag.Errorf(b.Pos, "%s and %s are one file on macOS and Windows; use the layout %q",
				other, name, project.OneFile)
		}
		folded[strings.ToLower(name)], files[name] = name, append(files[name], b)
	}
	return files, nil
}

// Drift returns a finding for each change, at the first line that differs.
func (r *Result) Drift() []diag.Finding {
	var found rule.Findings
	for _, c := range r.Changes {
		pos, message := diag.Pos{File: c.Path}, "the file is missing"
		switch {
		case c.Remove:
			pos.Line, message = 1, "the template no longer gives this file"
		case c.Old != nil:
			same := 0
			for same < min(len(c.Old), len(c.New)) && c.Old[same] == c.New[same] {
				same++
			}
			pos.Line, message = 1+bytes.Count(c.Old[:same], []byte("\n")), "the file differs from what its template gives"
		}
		found.Add(drift, pos, filepath.ToSlash(c.Path), message,
			`run "purser catalog generate"; to keep an edit that was made here, first make it in the template`)
	}
	return found
}
