package olm

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
)

// judgeEach judges each source by itself. With several, locations and objects start with their source, so that
// a baseline that accepts a finding in one does not hide it in the others.
func judgeEach(args []string, judge func(arg string) (*command.Source, []diag.Finding, error)) (report.Findings, error) {
	var result report.Findings
	for i, arg := range args {
		if slices.Contains(args[:i], arg) {
			continue
		}
		src, found, err := judge(arg)
		if err != nil {
			return report.Findings{}, err
		}
		if len(args) == 1 {
			return report.Findings{List: found, Path: src.Path}, nil
		}
		name := cmp.Or(src.Reference, filepath.ToSlash(filepath.Clean(arg)))
		for _, f := range found {
			result.List = append(result.List, within(src, name, f))
		}
		if src.Image != nil {
			_ = src.Image.Close() // it was only read
		}
	}
	return result, nil
}

func within(src *command.Source, name string, f diag.Finding) diag.Finding {
	locate := func(pos diag.Pos) diag.Pos {
		if src.Reference != "" {
			pos.File = src.Reference + "/" + pos.File
		} else {
			pos.File = filepath.ToSlash(src.Path(pos.File))
		}
		return pos
	}
	f.Object = name + ": " + cmp.Or(f.Object, f.File)
	f.Pos, f.Objects, f.Related = locate(f.Pos), slices.Clone(f.Objects), slices.Clone(f.Related)
	for i, object := range f.Objects {
		f.Objects[i] = name + ": " + object
	}
	for i, pos := range f.Related {
		f.Related[i] = locate(pos)
	}
	return f
}
