package forecast_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/forecast"
	"github.com/purser/purser/internal/olm/openshift"
)

// sketch is an OpenShift 4.20 with the namespace "team" and the catalog "main", and what is to be said of it.
type sketch struct {
	name string
	// objects are YAML, and may hold the results of the functions below.
	objects []string
	// today and next are the channels of a [catalogtest.Market]. Without today, the catalog is not given.
	today, next []string
	update      bool
	// want has a pattern for each line of the story.
	want []string
}

const base = `
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.20.3}}}
---
{apiVersion: operators.coreos.com/v1, kind: OperatorGroup, metadata: {name: group, namespace: team}}
---
{apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {name: main, namespace: openshift-marketplace}}
---
{apiVersion: olm.operatorframework.io/v1, kind: ClusterCatalog, metadata: {name: main, labels: {tier: gold}}}`

func object(kind, name, rest string) string {
	return fmt.Sprintf("{apiVersion: operators.coreos.com/v1alpha1, kind: %s, metadata: {name: %s, namespace: team}, %s}", kind, name, rest)
}

// subscription takes "PACKAGE/CHANNEL", and more fields of the spec and the status.
func subscription(wanted, spec, status string) string {
	pkg, channel, _ := strings.Cut(wanted, "/")
	return object("Subscription", pkg, fmt.Sprintf(
		"spec: {name: %s, channel: %q, source: main, sourceNamespace: openshift-marketplace, %s}, status: {%s}", pkg, channel, spec, status))
}

// csv takes an entry of a market, and more fields of the spec.
func csv(pkg, entry, spec, phase string) string {
	_, b := catalogtest.MarketEntry(pkg, entry, "")
	properties, _ := json.Marshal(map[string]any{"properties": b.Properties})
	return fmt.Sprintf(`{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, status: {phase: %s},
  metadata: {name: %s, namespace: team, annotations: {operatorframework.io/properties: %q}}, spec: {version: %q, %s}}`,
		phase, b.Name, properties, strings.Fields(entry)[0], spec)
}

// installed is a Subscription with its CSV.
func installed(wanted, entry string, spec ...string) string {
	pkg, _, _ := strings.Cut(wanted, "/")
	return subscription(wanted, strings.Join(spec, ","), fmt.Sprintf("installedCSV: %s.v%s", pkg, strings.Fields(entry)[0])) +
		"\n---\n" + csv(pkg, entry, "", "Succeeded")
}

func extension(filter string) string {
	return fmt.Sprintf(`{apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension, metadata: {name: %[1]s},
  spec: {namespace: team, source: {sourceType: Catalog, catalog: {packageName: %[1]s, %[3]s}}},
  status: {install: {bundle: {name: %[1]s.v%[2]s, version: %[2]q}}}}`, "a", "1.0.0", filter)
}

func catalogs(t *testing.T, channels []string) forecast.Catalogs {
	t.Helper()
	if channels == nil {
		return nil
	}
	files := catalogtest.Market(channels...)
	c, err := catalog.Load(files)
	if err != nil {
		t.Fatal(err)
	}
	source := forecast.NewSource(c, files)
	return forecast.Catalogs{{Namespace: forecast.DefaultGlobalNamespace, Name: "main"}: source, {Name: "main"}: source}
}

func (s sketch) check(t *testing.T) *forecast.Report {
	t.Helper()
	state, err := cluster.Read(strings.NewReader(base+"\n---\n"+strings.Join(s.objects, "\n---\n")), "-")
	if err != nil {
		t.Fatal(err)
	}
	opts := forecast.Options{Catalogs: catalogs(t, s.today), Next: catalogs(t, s.next)}
	if s.update {
		opts.ToVersion = openshift.Version{Major: 4, Minor: 21}
	}
	report, err := forecast.Check(t.Context(), state, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// story has a line for each operator and finding. It leaves out that a market has no manifests.
func story(r *forecast.Report) (lines []string) {
	for _, op := range r.Operators {
		lines = append(lines, fmt.Sprintf("%s %s, ends at %s", op.Name, op.Verdict, op.End))
	}
	for _, f := range r.Findings {
		if !strings.HasSuffix(f.Object, ": manifests") {
			lines = append(lines, fmt.Sprintf("%s %s: %s => %s", f.Severity, f.Rule, f.Message, f.Remedy))
		}
	}
	return lines
}

func compare(t *testing.T, got, want []string) {
	t.Helper()
	same := len(got) == len(want)
	for i := 0; same && i < len(got); i++ {
		same = regexp.MustCompile("^" + want[i]).MatchString(got[i])
	}
	if !same {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
