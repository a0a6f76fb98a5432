// Cvoload does the work of the Cluster Version Operator's payload load with the
// library that it uses: render, parse and select, file by file, for a default
// cluster with no gates. It prints how many manifests are selected.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"text/template"

	"github.com/openshift/library-go/pkg/manifest"
	"k8s.io/apimachinery/pkg/util/sets"
)

func main() {
	var selected []manifest.Manifest
	for _, dir := range []string{"manifests", "release-manifests"} {
		files, err := filepath.Glob(filepath.Join(os.Args[1], dir, "*"))
		if err != nil {
			log.Fatal(err)
		}
		for _, file := range files {
			if !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file)) {
				continue
			}
			manifests, err := load(file, dir == "manifests")
			if err != nil {
				log.Fatal(err)
			}
			selected = append(selected, slices.DeleteFunc(manifests, excluded)...)
		}
	}
	fmt.Println(len(selected))
}

func excluded(m manifest.Manifest) bool {
	return m.Include(new(""), new(""), new(manifest.DefaultClusterProfile), nil, nil, sets.New[string](), new(uint64(5))) != nil
}

func load(file string, render bool) ([]manifest.Manifest, error) {
	raw, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text := bytes.NewBuffer(raw)
	if render {
		parsed, err := template.New(file).Parse(string(raw))
		if err != nil {
			return nil, err
		}
		text = &bytes.Buffer{}
		if err := parsed.Execute(text, map[string]any{"ReleaseImage": "image", "ClusterProfile": manifest.DefaultClusterProfile}); err != nil {
			return nil, err
		}
	}
	return manifest.ParseManifests(text)
}
