package conformance

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"
	opmsemver "github.com/operator-framework/operator-registry/alpha/template/semver"
	"github.com/operator-framework/operator-registry/pkg/image"
	"github.com/operator-framework/operator-registry/pkg/registry"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/testenv"
)

// The real bundles have no dependencies, declared properties or API services.
func TestBundlePropertiesAreOPMs(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "examples/bundle"))); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"manifests/a.yaml": `apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: lighthouse-v1.1.0-2
  annotations:
    olm.properties: '[{"type": "olm.maxOpenShiftVersion", "value": 4.18}, {"type": "y", "value": 4.20}, {"type": "z", "value": {"b": "<", "a": 1}}]'
spec:
  version: 1.1.0
  release: "2"
  minKubeVersion: 1.30
  description: "<b>bold</b> & 1.50"
  customresourcedefinitions:
    required: [{name: buoys.sea.example, kind: Buoy, version: v2}]
  apiservicedefinitions:
    owned: [{name: tides, group: sea.example, kind: Tide, version: v1}]
    required: [{name: moons, group: sky.example, kind: Moon, version: v1}]
`,
		"manifests/old.yaml":   "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata: {name: rocks.sea.example}\nspec: {group: sea.example, version: v1, names: {kind: Rock, plural: rocks}}\n",
		"manifests/two.yaml":   "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {weight: 1.0, big: 9007199254740993}\n---\napiVersion: v1\nkind: Service\nmetadata: {name: b}\n",
		"manifests/.swap.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: hidden}\n",
		"manifests/notes.txt":  "not a manifest\n",
		"metadata/needs.yaml": `dependencies:
- {type: olm.package, value: {packageName: tides, version: ">=1.0.0"}}
- {type: olm.gvk, value: {group: sea.example, kind: Buoy, version: v2}}
- {type: olm.constraint, value: {cel: {rule: "a < b"}}}
`,
		"metadata/properties.yaml": "properties:\n- {type: olm.gvk, value: {group: x.example, kind: X, version: v1}}\n- {type: label, value: one}\n- {type: label, value: one}\n",
	} {
		writeFile(t, filepath.Join(dir, name), []byte(text))
	}
	input, err := registry.NewImageInput(image.SimpleReference(""), dir)
	if err != nil {
		t.Fatal(err)
	}
	_, theirs, err := registry.ObjectsAndPropertiesFromBundle(input.Bundle)
	if err != nil {
		t.Fatal(err)
	}
	b, err := bundle.Load(os.DirFS(dir))
	if err != nil {
		t.Fatal(err)
	}
	blob, err := b.Blob("")
	if err != nil {
		t.Fatal(err)
	}
	bulk := func(p property.Property) int { return strings.Count(p.Type, fbc.TypeObject) }
	slices.SortStableFunc(theirs, func(a, b property.Property) int { return bulk(a) - bulk(b) })
	sameCatalog(t, []catalog.Blob{blob}, &declcfg.DeclarativeConfig{Bundles: []declcfg.Bundle{{Schema: blob.Schema, Name: input.Bundle.Name, Package: input.Bundle.Package, Properties: theirs}}})
}

func TestSemverTemplateIsOPMs(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 7))
		text := "schema: olm.semver\n" + []string{
			"", "generateMajorChannels: true\n", "generateMajorChannels: true\ngenerateMinorChannels: true\n",
			"GenerateMajorChannels: true\nGenerateMinorChannels: true\nDefaultChannelTypePreference: major\n",
		}[r.IntN(4)]
		dirs := map[string]fs.FS{}
		for _, tier := range []string{"candidate", "fast", "stable"}[:1+r.IntN(3)] {
			text += tier + ":\n  bundles:\n"
			for _, n := range r.Perm(36)[:1+r.IntN(8)] {
				version := fmt.Sprintf("%d.%d.%d%s", n/12, n/4%3*5, 1+n/2%2, []string{"", "-rc.1"}[n%2])
				dirs["registry.example/demo:"+version] = catalogtest.BundleDir(version, "")
				text += "  - image: registry.example/demo:" + version + "\n"
			}
		}
		theirs, err := new(opmsemver.Factory).CreateTemplate(func(_ context.Context, ref string) (*declcfg.DeclarativeConfig, error) {
			b, err := bundle.Load(dirs[ref])
			if err != nil {
				return nil, err
			}
			blob, _ := b.Blob(ref)
			return declcfg.LoadReader(bytes.NewReader(blob.JSON))
		}).Render(t.Context(), strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		ours, err := compose.Render(t.Context(), "template", strings.NewReader(text), &compose.Bundles{Dirs: dirs})
		if err != nil {
			t.Fatal(err)
		}
		sameCatalog(t, ours.Blobs, theirs)
	}
}
