package conformance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/testenv"
)

// BenchmarkClusterCheck checks 200 operators in 100 namespaces, beside a validation of their catalog.
func BenchmarkClusterCheck(b *testing.B) {
	mixed := testenv.Shared(b, "catalogs/mixed")
	for name, whole := range map[string]bool{"brief-csvs": false, "whole-csvs": true} {
		b.Run(name, func(b *testing.B) {
			ms := measure(b, map[string]process{
				"check": clusterCheck(b, mixed, 100, whole), "validate": purser(b, "catalog", "validate", mixed),
			})
			b.ReportMetric(ms["check"]/ms["validate"], "times-as-long")
		})
	}
}

func BenchmarkClusterScale(b *testing.B) {
	mixed := testenv.Shared(b, "catalogs/mixed")
	scale(b, clusterCheck(b, mixed, 100, false), clusterCheck(b, mixed, 1000, false))
}

// BenchmarkCrowdedNamespaceScale plans an update for which every operator of one namespace must change its channel.
func BenchmarkCrowdedNamespaceScale(b *testing.B) {
	scale(b, crowdedNamespace(b, 100), crowdedNamespace(b, 1000))
}

func crowdedNamespace(b *testing.B, operators int) process {
	items := []fields{olmObject("v1alpha1", "CatalogSource", "openshift-marketplace", "main", nil, nil),
		olmObject("v1", "OperatorGroup", "team", "group", nil, nil)}
	var today, next []string
	for i := range operators {
		name := fmt.Sprint("p", i)
		today = append(today, name+"/one: 1.0.0; 1.1.0", name+"/two: 2.0.0 range=<2.0.0")
		next = append(next, name+"/two: 2.0.0; 2.1.0")
		items = append(items, olmObject("v1alpha1", "ClusterServiceVersion", "team", name+".v1.0.0", fields{"version": "1.0.0"}, nil),
			olmObject("v1alpha1", "Subscription", "team", name,
				fields{"name": name, "channel": "one", "source": "main", "sourceNamespace": "openshift-marketplace"},
				fields{"installedCSV": name + ".v1.0.0"}))
	}
	check := purser(b, "cluster", "check", "--from", saveList(b, items), "--to-version", "4.21",
		"--catalog", "main="+saveMarket(b, today), "--next-catalog", "main="+saveMarket(b, next))
	check.exit = 1
	return check
}

func saveMarket(b *testing.B, channels []string) string {
	dir := b.TempDir()
	if err := os.CopyFS(dir, catalogtest.Market(channels...)); err != nil {
		b.Fatal(err)
	}
	return dir
}

func saveList(b *testing.B, items []fields) string {
	text, err := yaml.Marshal(fields{"apiVersion": "v1", "kind": "List", "items": items})
	if err != nil {
		b.Fatal(err)
	}
	dump := filepath.Join(b.TempDir(), "dump.yaml")
	writeFile(b, dump, text)
	return dump
}

// BenchmarkExplodingSearch asks for 15 packages, each of which needs one of 14 APIs to itself.
func BenchmarkExplodingSearch(b *testing.B) {
	const apis = 14
	var channels, entries []string
	for i := range apis {
		entries = append(entries, fmt.Sprintf("1.%d.0 api=Kind%[1]d", i))
	}
	root := "root/stable: 1.0.0"
	for i := range apis + 1 {
		channels = append(channels, fmt.Sprintf("p%d/stable: %s", i, strings.Join(entries, ";")))
		root += fmt.Sprintf(" needs=p%d@>=1.0.0", i)
	}
	refused := purser(b, "catalog", "resolve", saveMarket(b, append(channels, root)), "--package", "root", "--dependencies")
	refused.exit = 1
	measure(b, map[string]process{"purser": refused})
}

type fields = map[string]any

func olmObject(version, kind, namespace, name string, spec, status fields) fields {
	return fields{"apiVersion": "operators.coreos.com/" + version, "kind": kind,
		"metadata": fields{"namespace": namespace, "name": name}, "spec": spec, "status": status}
}

// clusterCheck saves a cluster as kubectl does. Each namespace has two operators, at random places in their channels.
// A whole CSV has all that the catalog says about it, and a brief one only what resolution needs.
func clusterCheck(b *testing.B, dir string, namespaces int, whole bool) process {
	blobs, _, err := catalog.Read(os.DirFS(dir))
	if err != nil {
		b.Fatal(err)
	}
	c, err := catalog.New(blobs)
	if err != nil {
		b.Fatal(err)
	}
	properties := map[string][]bundleProperty{}
	for _, blob := range blobs {
		var bundle struct {
			Name       string
			Properties []bundleProperty
		}
		if json.Unmarshal(blob.JSON, &bundle) == nil && len(bundle.Properties) > 0 {
			properties[bundle.Name] = bundle.Properties
		}
	}
	r := rand.New(rand.NewPCG(1, 1))
	items := []fields{olmObject("v1alpha1", "CatalogSource", "openshift-marketplace", "main", nil, nil)}
	for i := range namespaces {
		namespace := fmt.Sprint("team-", i)
		items = append(items, olmObject("v1", "OperatorGroup", namespace, "group", nil, nil))
		for _, at := range r.Perm(len(c.Packages))[:2] {
			p := c.Packages[at]
			channel := p.Channels[r.IntN(len(p.Channels))]
			installed := channel.Entries[r.IntN(len(channel.Entries))].Bundle
			items = append(items, installedCSV(b, namespace, installed, properties[installed.Name], whole),
				olmObject("v1alpha1", "Subscription", namespace, p.Name,
					fields{"name": p.Name, "channel": channel.Name, "source": "main", "sourceNamespace": "openshift-marketplace"},
					fields{"installedCSV": installed.Name}))
		}
	}
	check := purser(b, "cluster", "check", "--from", saveList(b, items), "--catalog", "main="+dir)
	check.exit = 1 // some operators require one that the catalog lacks
	return check
}

type bundleProperty struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

func installedCSV(b *testing.B, namespace string, bundle *catalog.Bundle, all []bundleProperty, whole bool) fields {
	spec := fields{"version": bundle.Version.Semver.String()}
	var kept []bundleProperty
	for _, p := range all {
		if p.Type != fbc.TypeCSVMetadata && p.Type != fbc.TypeObject {
			kept = append(kept, p)
		} else if p.Type == fbc.TypeCSVMetadata && whole {
			if err := json.Unmarshal(p.Value, &spec); err != nil {
				b.Fatal(err)
			}
		}
	}
	annotation, err := json.Marshal(fields{"properties": kept})
	if err != nil {
		b.Fatal(err)
	}
	csv := olmObject("v1alpha1", "ClusterServiceVersion", namespace, bundle.Name, spec, fields{"phase": "Succeeded"})
	csv["metadata"].(fields)["annotations"] = fields{"operatorframework.io/properties": string(annotation)}
	return csv
}
