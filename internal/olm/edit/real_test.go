package edit_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/edit"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/project"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/release"
)

func reusing(t *testing.T, dirs string) *compose.Bundles {
	t.Helper()
	bundles := &compose.Bundles{}
	for _, dir := range must(filepath.Glob(filepath.Join(testenv.Shared(t, "operators/pipelines"), dirs))) {
		blobs, _, err := catalog.Read(os.DirFS(dir))
		bundles.Reuse = append(bundles.Reuse, must(blobs, err)...)
	}
	return bundles
}

// requireCommit wants the words of each file in after, in their order. The real commits also changed indentation.
func requireCommit(t *testing.T, commit string, plan *edit.Plan) {
	t.Helper()
	before, after := filepath.Join(commit, "before"), os.DirFS(filepath.Join(commit, "after"))
	edited := fstest.MapFS{}
	for _, change := range plan.Files() {
		edited[filepath.ToSlash(must(filepath.Rel(before, change.Path)))] = &fstest.MapFile{Data: change.New}
	}
	must(0, fs.WalkDir(after, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		got, err := fs.ReadFile(edited, name)
		if err != nil {
			got = must(os.ReadFile(filepath.Join(before, name)))
		}
		if !slices.Equal(strings.Fields(string(got)), strings.Fields(string(must(fs.ReadFile(after, name))))) {
			t.Errorf("%s is\n%s", name, got)
		}
		return nil
	}))
}

func TestAddReproducesTheCommunityCommits(t *testing.T) {
	for _, c := range []struct {
		operator, version string
		withoutWayIn      int
	}{{"aws-neuron-operator", "1.2.0", 0}, {"dotvirt-operator", "0.0.32", 0}, {"multicluster-global-hub-operator", "1.7.0-alpha", 5}} {
		t.Run(c.operator, func(t *testing.T) {
			t.Parallel()
			commit := testenv.Shared(t, "operators/pipelines/add-"+c.operator+"-"+c.version)
			dir, image := filepath.Join(commit, "before"), "quay.io/community-operator-pipeline-prod/"+c.operator+":"+c.version
			plan := must(edit.Add(t.Context(), image, reusing(t, c.operator+"/catalogs/*"), func(v release.Version) ([]edit.Target, error) {
				config := must(edit.ReadReleaseConfig(edit.FindReleaseConfig(dir, "", image, v)))
				return config.Place(edit.TargetsOf(must(project.Load(dir))), true)
			}))
			requireCommit(t, commit, plan)
			warned := 0
			for _, o := range plan.Outcomes {
				for _, f := range o.Warnings {
					warned += strings.Count(f.Message, "has no way in")
				}
			}
			if warned != c.withoutWayIn {
				t.Errorf("%d channels are said to have no way in", warned)
			}
		})
	}
}

func TestAddReproducesTheGatekeeperCommit(t *testing.T) {
	commit := testenv.Shared(t, "operators/pipelines/add-gatekeeper-3.21.0")
	const name = "catalog-template-v3.yaml"
	// The commit's bundle was later replaced by another build, which stands in for it.
	images := must(compose.Parse(name, strings.NewReader(string(must(os.ReadFile(filepath.Join(commit, "after", name))))))).Images()
	bundles := reusing(t, "gatekeeper/catalog-4-20")
	i := slices.IndexFunc(bundles.Reuse, func(b catalog.Blob) bool {
		return b.Schema == fbc.SchemaBundle && strings.HasSuffix(b.Name, ".v3.21.0")
	})
	image := images[len(images)-1].Image
	bundles.Reuse[i] = must(compose.WithImage(bundles.Reuse[i], image))
	dir := filepath.Join(commit, "before")
	requireCommit(t, commit, must(edit.Add(t.Context(), image, bundles, func(release.Version) ([]edit.Target, error) {
		placement := compose.Placement{Channels: []string{"stable", "3.21"}, SkipRange: "<3.21.0"}
		return []edit.Target{{FS: os.DirFS(dir), Dir: dir, Template: name, Placement: placement}}, nil
	})))
}
