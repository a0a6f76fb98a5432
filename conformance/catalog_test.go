package conformance

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/conformance/internal/opm"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/fbc"
)

// sameVerdict returns whether opm accepts the catalog.
func sameVerdict(t *testing.T, name string, fsys fstest.MapFS) bool {
	t.Helper()
	findings, err := catalog.Validate(fsys)
	if err != nil {
		t.Fatal(err)
	}
	refusal := opm.Validate(t.Context(), fsys)
	if (refusal != nil) != (diag.Count(findings, diag.Error) > 0) {
		for file, content := range fsys {
			t.Logf("%s:\n%s", file, content.Data)
		}
		t.Fatalf("%s: opm says %v, and we find %#v", name, refusal, findings)
	}
	for _, f := range findings {
		if f.Line == 0 || f.Remedy == "" {
			t.Fatalf("%s: no line or no remedy: %v", name, f)
		}
	}
	return refusal == nil
}

// richCatalog has every field that opm reads.
func richCatalog(r *rand.Rand) []any {
	c, versions := catalogtest.Random(r, true)
	c.Bundles = append(c.Bundles, catalogtest.Bundle("3.0.0", "1"))
	c.Channels = append(c.Channels, catalogtest.Channel("next", fbc.Entry{Name: "demo-v3.0.0-1", Skips: []string{catalogtest.Name(versions[0], "")}}))
	c.Deprecations = append(c.Deprecations,
		fbc.Deprecation{Reference: fbc.Reference{Schema: fbc.SchemaChannel, Name: "next"}, Message: "<gone>"},
		fbc.Deprecation{Reference: fbc.Reference{Schema: fbc.SchemaPackage}, Message: "gone & done"})
	b := &c.Bundles[0]
	b.RelatedImages = []fbc.RelatedImage{{Name: "tool", Image: "registry.example/tool@sha256:" + strings.Repeat("0a", 32)}}
	for _, p := range [][2]string{
		{fbc.TypeGVK, `{"group":"example.com","kind":"Demo","version":"v1"}`},
		{fbc.TypePackageRequired, `{"packageName":"other","versionRange":">=1.0.0"}`},
		{"olm.channel", `{"channelName":"next","priority":1}`},
		{"example.com/note", `{"b":[1.50,true,null,"\u2028é"],"a10":{},"a9":"yes"}`},
		{fbc.TypeObject, `{"data":"eyJraW5kIjoiU2VydmljZSJ9"}`},
		{fbc.TypeCSVMetadata, `{"annotations":{"a":"b"},"installModes":[{"type":"AllNamespaces","supported":true}],"provider":{"name":"x"},
			"apiServiceDefinitions":{"owned":[{"name":"a","containerPort":443,"specDescriptors":[{"path":"p","value":[1]}]}]}}`},
	} {
		b.Properties = append(b.Properties, fbc.Property{Type: p[0], Value: []byte(p[1])})
	}
	var blobs []any
	for _, data := range append(c.Blobs(), []byte(`{"schema":"example.com/custom","package":"demo","name":"x","entries":5}`)) {
		var blob any
		if err := json.Unmarshal(data, &blob); err != nil {
			panic(err)
		}
		blobs = append(blobs, blob)
	}
	blobs[0].(map[string]any)["icon"] = map[string]any{"base64data": "aGk=", "mediatype": "image/png"}
	return blobs
}

// mutate changes one value somewhere in tree.
func mutate(r *rand.Rand, tree any) any {
	switch node := tree.(type) {
	case map[string]any:
		if len(node) == 0 || r.IntN(12) == 0 {
			break
		}
		key := slices.Sorted(maps.Keys(node))[r.IntN(len(node))]
		switch value := node[key]; r.IntN(10) {
		case 0:
			delete(node, key)
		case 1:
			delete(node, key)
			node[[]string{strings.ToUpper(key), key + "s", "_" + key}[r.IntN(3)]] = value
		default:
			node[key] = mutate(r, value)
		}
		return node
	case []any:
		if len(node) == 0 || r.IntN(12) == 0 {
			break
		}
		switch i := r.IntN(len(node)); r.IntN(10) {
		case 0:
			return slices.Delete(node, i, i+1)
		case 1:
			return append(node, node[i])
		default:
			node[i] = mutate(r, node[i])
		}
		return node
	}
	values := []any{
		nil, "", 1, 1.5, true, []any{}, map[string]any{}, "x", "X y", "demo", "next", "olm.package", "olm.bundle", "olm.channel",
		"demo.v1.0.0", "demo.v1.1.0", "demo.v2.0.0", "1.0.0", "3.0.0-1", "3.0.0+1", "v1.0.0", "01", "<1.1", "aGk=\n", "YTogWw==",
	}
	return values[r.IntN(len(values))]
}

func stream(blobs []any, asYAML bool) fstest.MapFS {
	var text []byte
	for _, blob := range blobs {
		data, _ := json.Marshal(blob)
		if asYAML {
			data, _ = yaml.JSONToYAML(data)
			text = append(text, "---\n"...)
		}
		text = append(append(text, bytes.TrimSpace(data)...), '\n')
	}
	return fstest.MapFS{"catalog.yaml": {Data: text}}
}

func TestValidateHasOPMsVerdictOnMutatedCatalogs(t *testing.T) {
	accepted := 0
	const runs = 1200
	for seed := range uint64(runs) {
		r := rand.New(rand.NewPCG(seed, 4))
		blobs := richCatalog(r)
		for range r.IntN(3) {
			i := r.IntN(len(blobs))
			blobs[i] = mutate(r, blobs[i])
		}
		fsys := stream(blobs, seed%8 == 0)
		if sameVerdict(t, "seed "+strconv.FormatUint(seed, 10), fsys) {
			accepted++
			if seed%4 == 0 {
				sameRendering(t, fsys)
			}
		}
	}
	if accepted < runs/4 || accepted > runs*3/4 {
		t.Errorf("opm accepted %d of %d, so one verdict is hardly tested", accepted, runs)
	}
}

func sameRendering(t *testing.T, fsys fs.FS) {
	t.Helper()
	cfg, err := opm.Render(t.Context(), fsys)
	if err != nil {
		t.Fatal(err)
	}
	blobs, _, err := catalog.Read(fsys)
	if err != nil {
		t.Fatal(err)
	}
	sameCatalog(t, blobs, cfg)
}

func sameCatalog(t *testing.T, blobs []catalog.Blob, cfg *declcfg.DeclarativeConfig) {
	t.Helper()
	for format, write := range map[catalog.Format]declcfg.WriteFunc{catalog.JSON: declcfg.WriteJSON, catalog.YAML: declcfg.WriteYAML} {
		var ours, theirs bytes.Buffer
		if err := write(*cfg, &theirs); err != nil {
			t.Fatal(err)
		}
		if err := catalog.Write(&ours, blobs, format); err != nil || ours.String() != theirs.String() {
			t.Fatalf("%v: we write\n%s\nand opm\n%s", err, &ours, &theirs)
		}
	}
}

func TestValidateHasOPMsVerdictOnUntidyFiles(t *testing.T) {
	blobs := catalogtest.Chain(1).Blobs()
	blobs = append(blobs, []byte(`{"schema":"custom"}`))
	gaps := []string{"", "", "\n", "---\n", "---\n", "---\n", "--- # c\n", "# c\n", "---\n---\n", "---\n\n", "---\n# c\n---\n", "...\n", "...\n---\n", "--- ", "  \n"}
	accepted := 0
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 5))
		asYAML := r.IntN(3) > 0
		usual := map[bool]string{true: "---\n"}[asYAML]
		gap := func(usual string) string {
			if r.IntN(4) == 0 {
				return gaps[r.IntN(len(gaps))]
			}
			return usual
		}
		text := gap("")
		for i, blob := range blobs {
			if asYAML != (r.IntN(20) == 0) {
				blob, _ = yaml.JSONToYAML(blob)
			}
			text += strings.TrimSpace(string(blob)) + "\n" + gap(map[bool]string{true: usual}[i+1 < len(blobs)])
		}
		if r.IntN(5) == 0 {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		switch r.IntN(8) {
		case 0:
			text = "\ufeff" + text
		case 1:
			text, _ = unicode.UTF16(r.IntN(2) == 0, unicode.UseBOM).NewEncoder().String(text)
		}
		if sameVerdict(t, "seed "+strconv.FormatUint(seed, 10), fstest.MapFS{"catalog.yaml": {Data: []byte(text)}}) {
			accepted++
		}
	}
	if accepted < 300 || accepted > 1200 {
		t.Errorf("opm accepted %d, so one verdict is hardly tested", accepted)
	}
}

func TestOPMAcceptsAnySequenceOfRereleases(t *testing.T) {
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 6))
		generated, versions := catalogtest.Random(r, false)
		fsys := generated.FS([]string{"json", "yaml"}[seed%2])
		for release := range 1 + r.IntN(5) {
			var err error
			if fsys, err = catalogtest.Rerelease(t.Context(), fsys, versions[r.IntN(len(versions))], strconv.Itoa(release+1)); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if err := opm.Validate(t.Context(), fsys); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
}
