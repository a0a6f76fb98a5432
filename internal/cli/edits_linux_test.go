package cli

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/purser/purser/internal/testenv"
)

const rereleasedImage = "registry.example/lighthouse:1.1.0-1"

const (
	fromDirectory = " --bundle-dir " + rereleasedImage + "=$X/bundle-rereleased"
	rerelease     = "catalog rerelease . " + rereleasedImage + fromDirectory
)

// editingCommands has a run of each command that writes files, with the directory that it works in.
// $X stands for the examples.
var editingCommands = map[string]struct {
	start func(*testing.T) string
	args  string
}{
	"rerelease in one file":        {example("catalog-stranded"), rerelease},
	"rerelease in several files":   {splitCatalog, rerelease},
	"generate":                     {outdatedProject, "catalog generate ."},
	"add in several files":         {splitCatalog, "catalog add . " + rereleasedImage + " --channel stable,fast" + fromDirectory},
	"remove in several files":      {splitCatalog, "catalog remove . lighthouse.v1.1.0"},
	"render to a new directory":    {emptyDirectory, "catalog render $X/catalog --to out"},
	"render to an empty directory": {emptyDirectory, "catalog render $X/catalog --to ."},
	"filter":                       {emptyDirectory, "catalog filter $X/mirror/catalog --from $X/mirror/cluster.yaml --to out --images images.txt"},
	"bundle rerelease":             {emptyDirectory, "bundle rerelease $X/bundle --to out"},
	"select":                       {emptyDirectory, "payload select $X/component/manifests --to out"},
	"allowlist":                    {emptyDirectory, "payload kinds $X/payload --write-allowlist allowlist.yaml"},
	"baseline":                     {emptyDirectory, "payload check $X/payload --write-baseline baseline.yaml"},
}

func TestARerunFinishesAnEditThatWasKilled(t *testing.T) {
	t.Parallel()
	for name, edit := range editingCommands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := inExamples(t, edit.args)
			undisturbed := edit.start(t)
			before := filesIn(t, undisturbed)
			runIn(t, undisturbed, args)
			want := filesIn(t, undisturbed)
			for n := 1; ; n++ {
				dir := edit.start(t)
				if !killAtFileOperation(t, dir, n, args) {
					if n < 4 {
						t.Fatalf("saw only %d file operations", n-1)
					}
					return
				}
				left := filesIn(t, dir)
				for name, content := range left {
					stage, _, staged := strings.Cut(name, ".purser-stage/")
					hidden := staged && (left[stage+".purser-stage/.indexignore"] != "" || strings.HasSuffix(name, "/.indexignore"))
					if !strings.HasSuffix(name, "/") && !hidden && content != before[name] && content != want[name] {
						t.Errorf("a kill at operation %d left %s for readers to find", n, name)
					}
				}
				runIn(t, dir, args)
				if got := filesIn(t, dir); !maps.Equal(got, want) {
					t.Fatalf("after a kill at operation %d, the rerun gave %v\nwant the content of %v",
						n, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
				}
			}
		})
	}
}

func TestOfTwoRereleasesAtOnceNoneIsLost(t *testing.T) {
	t.Parallel()
	bundles := t.TempDir()
	runIn(t, bundles, inExamples(t, "bundle rerelease $X/bundle --release 1 --to 1"))
	runIn(t, bundles, inExamples(t, "bundle rerelease $X/bundle --release 2 --to 2"))
	for range 40 {
		dir := example("catalog-stranded")(t)
		runs := map[string]*exec.Cmd{}
		for _, release := range []string{"1", "2"} {
			image := "registry.example/lighthouse:" + release
			runs[release] = exec.CommandContext(t.Context(), "purser", "catalog", "rerelease", dir, image,
				"--bundle-dir", image+"="+filepath.Join(bundles, release))
			if err := runs[release].Start(); err != nil {
				t.Fatal(err)
			}
		}
		succeeded := map[string]bool{"1": runs["1"].Wait() == nil, "2": runs["2"].Wait() == nil}
		files := filesIn(t, dir)
		for release, ok := range succeeded {
			if added := strings.Contains(files["catalog.yaml"], "lighthouse-v1.1.0-"+release); added != ok {
				t.Fatalf("release %s: the run succeeded: %t; the catalog has it: %t", release, ok, added)
			}
		}
		if len(files) != 1 || !succeeded["1"] && !succeeded["2"] {
			t.Fatalf("runs that succeeded: %v; files: %v", succeeded, slices.Sorted(maps.Keys(files)))
		}
	}
}

func TestAnEditKeepsTheOwner(t *testing.T) {
	t.Parallel()
	dir := example("catalog-stranded")(t)
	file := filepath.Join(dir, "catalog.yaml")
	if err := os.Chown(file, 4321, 8765); err != nil {
		t.Skip("this user cannot give a file away")
	}
	runIn(t, dir, inExamples(t, rerelease))
	info, err := os.Stat(file)
	if err != nil {
		t.Fatal(err)
	}
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 4321 || stat.Gid != 8765 {
		t.Errorf("the owner is now %d:%d", stat.Uid, stat.Gid)
	}
}

func inExamples(t *testing.T, line string) []string {
	args := strings.Fields(line)
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, "$X", filepath.Join(testenv.Root(t), "examples"))
	}
	return args
}

func emptyDirectory(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "work")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

func example(name string) func(*testing.T) string {
	return func(t *testing.T) string {
		t.Helper()
		dir := emptyDirectory(t)
		if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "examples", name))); err != nil {
			t.Fatal(err)
		}
		return dir
	}
}

// outdatedProject has a file to replace, files to create and a file to remove.
func outdatedProject(t *testing.T) string {
	t.Helper()
	dir := example("project")(t)
	config := `version: 1
defaults: {template: template.yaml}
targets:
- {openshift: 4.20, directory: catalog-4-20, layout: split, minVersion: 1.1}
- {openshift: 4.16, directory: catalog-4-16}
- {openshift: 4.22, directory: catalog-4-22}
`
	if err := os.WriteFile(filepath.Join(dir, "purser.yaml"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

// splitCatalog has a file for each blob.
func splitCatalog(t *testing.T) string {
	t.Helper()
	dir := emptyDirectory(t)
	whole := filesIn(t, filepath.Join(testenv.Root(t), "examples", "catalog-stranded"))["catalog.yaml"]
	for i, blob := range strings.Split(whole, "\n---\n") {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)+".yaml"), []byte(blob+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func runIn(t *testing.T, dir string, args []string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "purser", args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
}

// filesIn returns the content of each file under dir. The name of a directory ends in a slash.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir():
			files[name+"/"] = ""
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
