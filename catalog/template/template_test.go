package template_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/catalog/template"
)

const (
	original   = "registry.example/lighthouse/bundle:1.1.0"
	rereleased = original + "-1"
	semver     = "schema: olm.semver\nstable: {bundles: [{image: '" + original + "'}, {image: '" + rereleased + "'}]}"
)

var (
	exampleCatalog = os.DirFS("../../examples/catalog")
	dirs           = map[string]fs.FS{
		original:   os.DirFS("../../examples/bundle"),
		rereleased: os.DirFS("../../examples/bundle-rereleased"),
	}
)

func errorOf[T any](_ T, err error) error { return err }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestNilAndZeroValuesGiveErrors(t *testing.T) {
	var noContext context.Context
	render := func(b template.Bundles) error {
		return errorOf(template.Render(t.Context(), strings.NewReader(semver), template.RenderOptions{Bundles: b}))
	}
	convert := func(blob catalog.Blob, opts template.ConvertOptions) error {
		return errorOf(template.Convert([]catalog.Blob{blob}, opts))
	}
	openNothing := func(context.Context, string) (fs.FS, io.Closer, error) { return nil, nil, nil }
	noJSON := catalog.Blob{Schema: "olm.bundle"}
	outside := &template.Plan{Files: []template.FileChange{{Name: "../catalog.yaml"}}}
	var zero template.RereleaseOptions
	for name, err := range map[string]error{
		"Render nil context":    errorOf(template.Render(noContext, strings.NewReader(semver), template.RenderOptions{})),
		"Render nil reader":     errorOf(template.Render(t.Context(), nil, template.RenderOptions{})),
		"Render no bundles":     render(template.Bundles{}),
		"Render nil directory":  render(template.Bundles{Dirs: map[string]fs.FS{original: nil}}),
		"Render zero blobs":     render(template.Bundles{Reuse: []catalog.Blob{{}, noJSON}}),
		"Render opens nil":      render(template.Bundles{Open: openNothing}),
		"Convert zero blob":     convert(catalog.Blob{}, template.ConvertOptions{}),
		"Convert without JSON":  convert(noJSON, template.ConvertOptions{Migrate: true}),
		"Convert unknown":       errorOf(template.Convert(nil, template.ConvertOptions{As: "olm.semver"})),
		"Rerelease nil context": errorOf(template.Rerelease(noContext, exampleCatalog, rereleased, zero)),
		"Rerelease nil catalog": errorOf(template.Rerelease(t.Context(), nil, rereleased, zero)),
		"Rerelease no image":    errorOf(template.Rerelease(t.Context(), exampleCatalog, "", zero)),
		"Rerelease no bundles":  errorOf(template.Rerelease(t.Context(), exampleCatalog, rereleased, zero)),
		"Write nil":             errorOf((*template.Plan)(nil).Write(t.TempDir())),
		"Write nowhere":         errorOf(new(template.Plan).Write("")),
		"Write outside":         errorOf(outside.Write(t.TempDir())),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	if result := must(template.Convert(nil, template.ConvertOptions{})); len(result.Blobs) > 0 {
		t.Errorf("an empty catalog was converted to %v", result.Blobs)
	}
}

type closeCounter struct{ atomic.Int32 }

func (c *closeCounter) Close() error {
	c.Add(1)
	return nil
}

func TestOpenedImagesAreClosedAndCounted(t *testing.T) {
	var closed closeCounter
	var calls [][2]int
	must(template.Render(t.Context(), strings.NewReader(semver), template.RenderOptions{Bundles: template.Bundles{
		Open: func(_ context.Context, image string) (fs.FS, io.Closer, error) {
			return dirs[image], &closed, nil
		},
		Progress: func(done, total int) { calls = append(calls, [2]int{done, total}) },
	}}))
	if closed.Load() != 2 || !slices.Equal(calls, [][2]int{{0, 2}, {1, 2}, {2, 2}}) {
		t.Errorf("closed %d images, with progress %v", closed.Load(), calls)
	}
}

func TestConvertKeepsItsInput(t *testing.T) {
	opts := template.RenderOptions{Bundles: template.Bundles{Dirs: dirs}}
	blobs := must(template.Render(t.Context(), strings.NewReader(semver), opts)).Blobs
	before := slices.Clone(blobs)
	result := must(template.Convert(blobs, template.ConvertOptions{Migrate: true}))
	if !reflect.DeepEqual(blobs, before) || reflect.DeepEqual(result.Blobs, before) {
		t.Error("migration must change the result and not the input")
	}
}

func TestWrittenPlanLeavesNothingToDo(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, exampleCatalog); err != nil {
		t.Fatal(err)
	}
	opts := template.RereleaseOptions{Bundles: template.Bundles{Dirs: dirs}}
	for _, want := range []int{1, 0} {
		plan := must(template.Rerelease(t.Context(), os.DirFS(dir), rereleased, opts))
		if written := must(plan.Write(dir)); len(written) != want {
			t.Errorf("wrote %v, want %d files", written, want)
		}
	}
}

func TestRereleaseErrorsNameNoCommand(t *testing.T) {
	opts := template.RereleaseOptions{Bundles: template.Bundles{Dirs: dirs}}
	for image, want := range map[string]error{"./bundle": template.ErrInvalidImage, original: template.ErrNeedsRelease} {
		_, err := template.Rerelease(t.Context(), exampleCatalog, image, opts)
		if !errors.Is(err, want) || strings.Contains(err.Error(), "purser") || strings.Contains(err.Error(), "--") {
			t.Errorf("%s: got %v, want %v", image, err, want)
		}
	}
}

func TestSummarizedBundleCannotGiveObjects(t *testing.T) {
	render := template.RenderOptions{Bundles: template.Bundles{Dirs: dirs}, Migrate: true}
	reuse := must(template.Render(t.Context(), strings.NewReader(semver), render)).Blobs
	opts := template.RereleaseOptions{Bundles: template.Bundles{Reuse: reuse}, Form: template.Objects}
	_, err := template.Rerelease(t.Context(), exampleCatalog, rereleased, opts)
	if err == nil || !strings.Contains(err.Error(), "does not contain its manifests") {
		t.Errorf("got %v", err)
	}
}
