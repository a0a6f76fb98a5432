package taskgraph

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/payload"
)

// load selects from files given as "PATH NAME [Job] [off|other]", for a cluster with no capabilities. A
// manifest that is off needs a capability, and an other one is for another profile.
func load(t *testing.T, files ...string) (*payload.Selection, map[string]*payload.Manifest) {
	t.Helper()
	fsys := fstest.MapFS{
		"release-manifests/release-metadata": {Data: []byte(`{"kind": "cincinnati-metadata-v0", "version": "4.21.0"}`)},
		"manifests/README":                   {},
	}
	for _, file := range files {
		words := strings.Fields(file)
		name, kind, profile, capability := words[0]+".yaml", "v1, kind: ConfigMap", payload.DefaultProfile, ""
		if !strings.Contains(name, "/") {
			name = "release-manifests/" + name
		}
		if slices.Contains(words, "Job") {
			kind = "batch/v1, kind: Job"
		}
		if slices.Contains(words, "off") {
			capability = "Console"
		}
		if slices.Contains(words, "other") {
			profile = payload.HostedProfile
		}
		if fsys[name] == nil {
			fsys[name] = &fstest.MapFile{}
		}
		fsys[name].Data = fmt.Appendf(fsys[name].Data, "---\n{apiVersion: %s, metadata: {name: %s, annotations: "+
			"{include.release.openshift.io/%s: 'true', capability.openshift.io/name: '%s'}}}\n", kind, words[1], profile, capability)
	}
	p, err := payload.Load(fsys, payload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	selection, err := p.Select(payload.Target{BaselineCapabilities: "None"})
	if err != nil {
		t.Fatal(err)
	}
	named := map[string]*payload.Manifest{}
	for _, m := range selection.All {
		named[m.ID.Name] = m
	}
	return selection, named
}

func TestOrder(t *testing.T) {
	always, inUpdates, never := []Mode{Install, Update, Reconcile}, []Mode{Update}, []Mode(nil)
	for name, tc := range map[string]struct {
		files  []string
		aFirst []Mode
	}{
		"one file":                             {[]string{"0000_50_x_1 a", "0000_50_x_1 b"}, always},
		"one node":                             {[]string{"0000_50_x_1 a", "0000_50_x_2 c", "0000_50_x_3 b"}, always},
		"one level, two components":            {[]string{"0000_50_x_1 a", "0000_50_y_1 b"}, never},
		"one level, cut by a misfit name":      {[]string{"0000_50_x_1 a", "0000_50_xx c", "0000_50_y_1 b"}, inUpdates},
		"one level, cut by another level":      {[]string{"manifests/0000_50_x_1 a", "0000_10_z_1 c", "0000_50_y_1 b"}, inUpdates},
		"one component in both directories":    {[]string{"manifests/0000_50_x_1 a", "0000_10_z_1 c", "0000_50_x_2 b"}, inUpdates},
		"one level across both directories":    {[]string{"manifests/0000_50_x_1 a", "0000_50_y_1 b"}, never},
		"two levels":                           {[]string{"0000_10_x_1 a", "0000_50_y_1 b"}, inUpdates},
		"two levels of one component":          {[]string{"0000_10_x_1 a", "0000_50_x_1 b"}, inUpdates},
		"levels are text":                      {[]string{"0000_05_x_1 a", "0000_5_x_1 b"}, inUpdates},
		"the CVO's own come first":             {[]string{"manifests/0000_90_x_1 a", "0000_00_y_1 b"}, inUpdates},
		"A is a Job":                           {[]string{"0000_50_x_1 a Job", "0000_50_y_1 b"}, always},
		"B is a Job":                           {[]string{"0000_50_x_1 a", "0000_50_y_1 b Job"}, always},
		"a Job between components":             {[]string{"0000_50_x_1 a", "0000_50_y_1 c Job", "0000_50_z_1 b"}, always},
		"a Job between levels":                 {[]string{"0000_10_x_1 a", "0000_30_y_1 c Job", "0000_50_z_1 b"}, always},
		"a Job after both":                     {[]string{"0000_50_x_1 a", "0000_50_y_1 b", "0000_50_z_1 c Job"}, never},
		"a Job that a capability leaves out":   {[]string{"0000_50_x_1 a", "0000_50_y_1 c Job off", "0000_50_z_1 b"}, always},
		"a Job that the load leaves out":       {[]string{"0000_50_x_1 a", "0000_50_y_1 c Job other", "0000_50_z_1 b"}, never},
		"a misfit that the load leaves out":    {[]string{"0000_50_x_1 a", "0000_50_xx c other", "0000_50_y_1 b"}, never},
		"A has a name that does not fit":       {[]string{"0000_50_x a", "0000_50_y_1 b"}, inUpdates},
		"both have names that do not fit":      {[]string{"0000_50_x a", "0000_50_y b"}, inUpdates},
		"both in one file that does not fit":   {[]string{"0000_50_x a", "0000_50_x b"}, inUpdates},
		"B is left out when the payload loads": {[]string{"0000_50_x_1 a", "0000_50_x_2 b other"}, never},
	} {
		t.Run(name, func(t *testing.T) {
			selection, named := load(t, tc.files...)
			a, b := named["a"], named["b"]
			for _, mode := range always {
				g := Of(selection, mode)
				if got, want := g.Before(a, b), slices.Contains(tc.aFirst, mode); got != want {
					t.Errorf("%s: A before B is %v, want %v", mode, got, want)
				}
				if g.Before(b, a) || g.Before(a, a) {
					t.Errorf("%s: B is before A, or A before itself", mode)
				}
			}
		})
	}
}

func TestSeparators(t *testing.T) {
	selection, named := load(t, "0000_50_w_1 a", "0000_50_w_2 b", "0000_50_x misfit", "0000_50_y_1 job Job", "0000_50_z_1 c", "0000_70_z_1 d")
	for _, tc := range []struct {
		mode       Mode
		last, want string
	}{
		{Install, "b", ""}, {Install, "c", "job"}, {Install, "d", "job"}, {Install, "job", ""},
		{Update, "b", ""}, {Update, "c", "misfit job"}, {Update, "d", ""},
	} {
		var got []string
		for _, m := range New(selection.All, tc.mode).Separators(named["a"], named[tc.last]) {
			got = append(got, m.ID.Name)
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s, from a to %s: got %q, want %q", tc.mode, tc.last, got, tc.want)
		}
	}
}
