package edge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// published has the edits that make each major version of the demo bundle, from 1 on.
type published [][]string

func imageOf(major int) string { return fmt.Sprint("registry.example/demo:", major) }

// catalog returns a catalog with the bundles of the given versions. Each channel is its entries: "3<2" replaces 2,
// "3/1" skips 1, and "3*" has a skipRange for all below it.
func (p published) catalog(t *testing.T, summaries bool, channels ...string) Catalog {
	t.Helper()
	text := must(fbc.Marshal(fbc.Package{Schema: fbc.SchemaPackage, Name: "demo", DefaultChannel: "c0"}))
	name := func(digit byte) string { return fmt.Sprintf("demo.v%c.0.0", digit) }
	listed := map[int]bool{}
	for i, channel := range channels {
		var entries []fbc.Entry
		for word := range strings.FieldsSeq(channel) {
			e := fbc.Entry{Name: name(word[0])}
			for j := range len(word) {
				switch word[j] {
				case '<':
					e.Replaces = name(word[j+1])
				case '/':
					e.Skips = append(e.Skips, name(word[j+1]))
				case '*':
					e.SkipRange = fmt.Sprintf("<%c.0.0", word[0])
				}
			}
			entries, listed[int(word[0]-'0')] = append(entries, e), true
		}
		blob := fbc.Channel{Schema: fbc.SchemaChannel, Package: "demo", Name: fmt.Sprint("c", i), Entries: entries}
		text = append(text, must(fbc.Marshal(blob))...)
	}
	for i, edits := range p {
		if !listed[i+1] {
			continue
		}
		b, _ := fbc.DecodeAs[fbc.Bundle](must(content(t, fmt.Sprint(i+1, ".0.0"), edits...).Blob(imageOf(i + 1))).JSON)
		if summaries {
			must(0, b.Migrate())
		}
		text = append(text, must(fbc.Marshal(b))...)
	}
	fsys := fstest.MapFS{"catalog.json": {Data: text}}
	return Catalog{Model: must(catalog.Load(fsys)), FS: fsys}
}

func objects(found []diag.Finding) string {
	var list []string
	for _, f := range found {
		names := f.Objects
		if names == nil {
			names = []string{f.Object}
		}
		list = append(list, fmt.Sprint(f.Severity, " ", strings.Join(names, " + ")))
	}
	slices.Sort(list)
	return strings.NewReplacer("demo.v", "", ".0.0", "", ".example.com", "").Replace(strings.Join(list, "; "))
}

var (
	reselects = []string{"{app: op}", "{app: new}"}
	storesV1  = []string{"served: false, storage: false", "served: true, storage: true", "storage: true\n", "storage: false\n"}
)

func TestEveryEdgeThatAnOLMTakes(t *testing.T) {
	for name, c := range map[string]struct {
		bundles  published
		channels []string
		edges    int
		want     string
	}{
		"a chain":                    {published{nil, reselects, reselects}, []string{"1 2<1 3<2"}, 2, "warning 1 -> 2: Deployment op"},
		"a skipped bundle is no end": {published{nil, reselects, nil}, []string{"1 2<1 3<1/2"}, 2, "warning 2 -> 3: Deployment op"},
		"one cause, two victims": {published{nil, nil, reselects}, []string{"1 2<1 3<2*"}, 2,
			"warning 2 -> 3: Deployment op + 1 -> 3: Deployment op"},
		"into another channel":      {published{nil, reselects}, []string{"1", "2<1"}, 1, "warning 1 -> 2: Deployment op"},
		"no edge":                   {published{nil, reselects}, []string{"1", "2"}, 0, ""},
		"a version stored long ago": {published{storesV1, nil, nil, dropsV1}, []string{"1 2<1 3<2 4<3"}, 3, "warning 3 -> 4: CRD widgets v1"},
		"a version never stored":    {published{nil, nil, dropsV1}, []string{"1 2<1 3<2"}, 2, ""},
		"stored on another path":    {published{storesV1, nil, dropsV1}, []string{"1", "2 3<2"}, 1, ""},
		"stored before a gap": {published{storesV1, renamesCRD, dropsV1}, []string{"1 2<1 3<2"}, 2,
			"warning 1 -> 2: CRD widgets; warning 2 -> 3: CRD gadgets; warning 2 -> 3: CRD widgets v1"},
	} {
		found, coverage, err := CheckAll(t.Context(), c.bundles.catalog(t, false, c.channels...), Images{})
		found = slices.DeleteFunc(found, func(f diag.Finding) bool { return f.Rule == schemaChanged.ID })
		if got := objects(found); got != c.want || coverage != (Coverage{Edges: c.edges}) || err != nil {
			t.Errorf("%s: got %q, %+v, %v; want %q", name, got, coverage, err, c.want)
		}
	}
}

func TestOnlyNewEdgesCount(t *testing.T) {
	bundles := published{nil, reselects, reselects}
	for name, c := range map[string]struct {
		before, after string
		edges         int
		want          string
	}{
		"nothing is new":           {"1 2<1", "1 2<1", 0, ""},
		"an old break stays":       {"1 2<1", "1 2<1 3<2", 1, ""},
		"a new break":              {"1", "1 2<1", 1, "error 1 -> 2: Deployment op"},
		"a range leaps an old one": {"1 2<1", "1 2<1 3<2*", 2, "error 1 -> 3: Deployment op"},
		"from a pruned bundle":     {"1", "3*", 1, "error 1 -> 3: Deployment op"},
	} {
		found, coverage, err := CheckNew(t.Context(), bundles.catalog(t, false, c.before), bundles.catalog(t, false, c.after), Images{})
		if got := objects(found); got != c.want || coverage != (Coverage{Edges: c.edges}) || err != nil {
			t.Errorf("%s: got %q, %+v, %v; want %q", name, got, coverage, err, c.want)
		}
	}
}

func TestManifestsFromElsewhere(t *testing.T) {
	bundles := published{nil, reselects, slices.Concat(reselects, []string{"OwnNamespace, supported: true", "OwnNamespace"})}
	c := bundles.catalog(t, true, "1 2<1 3<2")
	dir := func(major int) fs.FS { return files(fmt.Sprint(major, ".0.0"), bundles[major-1]...) }
	var pulls atomic.Int32
	open := func(_ context.Context, image string) (fs.FS, io.Closer, error) {
		pulls.Add(1)
		if image != imageOf(2) {
			return nil, nil, errors.New("not found")
		}
		return dir(2), nil, nil
	}
	const selector, mode = "warning 1 -> 2: Deployment op; ", "warning 2 -> 3: install modes OwnNamespace"
	for name, tc := range map[string]struct {
		images         Images
		partial, pulls int
		want           string
	}{
		"summaries alone":  {Images{}, 2, 0, mode},
		"two directories":  {Images{Dirs: map[string]fs.FS{imageOf(1): dir(1), imageOf(2): dir(2)}}, 1, 0, selector + mode},
		"the wrong bundle": {Images{Dirs: map[string]fs.FS{imageOf(1): dir(1), imageOf(2): dir(3)}}, 2, 0, "warning 2; " + mode},
		"a failed pull":    {Images{Dirs: map[string]fs.FS{imageOf(1): dir(1)}, Open: open}, 1, 2, selector + mode + "; warning 3"},
	} {
		pulls.Store(0)
		found, coverage, err := CheckAll(t.Context(), c, tc.images)
		got, want := strings.Split(objects(found), "; "), strings.Split(tc.want, "; ")
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) ||
			coverage != (Coverage{2, tc.partial}) || int(pulls.Load()) != tc.pulls || err != nil {
			t.Errorf("%s: got %q, %+v, %d pulls, %v; want %q", name, got, coverage, pulls.Load(), err, want)
		}
	}
}
