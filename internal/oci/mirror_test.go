package oci

import (
	"strings"
	"testing"

	"github.com/distribution/reference"
)

const mirrorSets = `kind: ImageDigestMirrorSet
metadata: {name: a}
spec:
  imageDigestMirrors:
  - {source: a.example, mirrors: [m.example/all]}
  - {source: a.example/team, mirrors: [m.example/team, n.example:5000], mirrorSourcePolicy: NeverContactSource}
  - {source: "*.wild.example", mirrors: [m.example/wild]}
---
kind: ImageContentSourcePolicy
metadata: {name: b}
spec: {repositoryDigestMirrors: [{source: a.example, mirrors: [m.example/all, old.example]}]}
---
kind: ImageTagMirrorSet
metadata: {name: c}
spec: {imageTagMirrors: [{source: a.example/tagged, mirrors: [t.example/x]}]}
`

func TestLocations(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("0", 64)
	for _, text := range []string{mirrorSets, "\ufeff# saved on Windows\r\n---\r\n" + strings.ReplaceAll(mirrorSets, "\n", "\r\n") + "---\r\n"} {
		mirrors := ok(ReadMirrors("idms.yaml", strings.NewReader(text)))(t)
		for ref, want := range map[string]string{
			"a.example/app@":        "m.example/all/app@ old.example/app@ a.example/app@",
			"a.example/team/app@":   "m.example/team/app@ n.example:5000/app@",
			"a.example/teams:v1@":   "m.example/all/teams@ old.example/teams@ a.example/teams@",
			"x.wild.example/app@":   "m.example/wild/app@ x.wild.example/app@",
			"notwild.example/app@":  "notwild.example/app@",
			"a.example/team/app:v1": "",
			"a.example/app:v1":      "a.example/app:v1",
			"a.example/tagged:v1":   "t.example/x:v1 a.example/tagged:v1",
		} {
			candidates, _ := locations(ok(reference.ParseDockerRef(strings.ReplaceAll(ref, "@", digest)))(t), mirrors)
			if got := strings.ReplaceAll(strings.Join(candidates, " "), digest, "@"); got != want {
				t.Errorf("%s: got %s, want %s", ref, got, want)
			}
		}
	}
}

func TestBadMirrorFiles(t *testing.T) {
	for want, text := range map[string]string{
		"idms.yaml: the file contains no":       "# nothing\n",
		"idms.yaml:1: ConfigMap a is not":       "kind: ConfigMap\nmetadata: {name: a}\n",
		"has no spec.imageDigestMirrors":        strings.Replace(mirrorSets, "imageDigestMirrors", "repositoryDigestMirrors", 1),
		"idms.yaml:6: mirrorSourcePolicy must":  strings.Replace(mirrorSets, "NeverContactSource", "Never", 1),
		`idms.yaml:5: "https://m.example/all" `: strings.Replace(mirrorSets, "m.example/all", "https://m.example/all", 1),
	} {
		_, err := ReadMirrors("idms.yaml", strings.NewReader(text))
		wantError(t, err, want)
	}
}

func TestPullThroughMirror(t *testing.T) {
	source, empty, mirror := newRegistry(t), newRegistry(t), newRegistry(t)
	ref := strings.Replace(pushCatalog(t, mirror, entries{file("configs/a", "1")}), mirror.Host, source.Host, 1)
	opts := Options{
		Mirrors:   []Mirror{{Source: source.Host, Mirrors: []string{empty.Host, mirror.Host}}},
		AuthFiles: []string{writeFile(t, string(mirror.RequireLogin("me", "secret")))},
	}
	img := ok(ok(NewClient(opts))(t).Pull(t.Context(), ref, Catalog))(t)
	defer img.Close()
	if img.Pinned != ref || len(source.Requests()) > 0 {
		t.Errorf("pinned %s after %q, want %s without asking the source", img.Pinned, source.Requests(), ref)
	}
	_, err := pullFiles(t, opts, source.Host+"/team/catalog:v1", Catalog)
	wantError(t, err, "digest mirrors do not serve tags")
}
