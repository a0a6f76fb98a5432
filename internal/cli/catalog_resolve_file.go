package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/extension"
	"github.com/purser/purser/manifest"
)

// holdsObjects tells a file of Kubernetes objects, which have a kind, from a catalog in one file.
func holdsObjects(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	first, err := document.NewReader(path, file).Next()
	var head struct {
		Kind   string `json:"kind"`
		Schema string `json:"schema"`
	}
	if err == nil && first.Decode(&head) != nil {
		return strings.Contains(string(first.Text), "apiVersion") && !strings.Contains(string(first.Text), "schema")
	}
	return head.Kind != "" && head.Schema == ""
}

// filedRequest is one ClusterExtension or Subscription of a file.
type filedRequest struct {
	catalog.Request
	from         *manifest.Manifest
	installedCSV string // a Subscription knows only the name
	selects      bool
}

// readRequest reads f.file. Among several requests, --package picks one.
func (f *requestFlags) readRequest(cmd *cobra.Command) (catalog.Request, error) {
	requests, err := f.readRequests(cmd)
	if err != nil {
		return catalog.Request{}, err
	}
	if len(requests) > 1 && f.pkg != "" {
		requests = slices.DeleteFunc(requests, func(r filedRequest) bool { return r.Package != f.pkg })
	}
	switch {
	case len(requests) == 0 && f.pkg != "":
		return catalog.Request{}, diag.Errorf(diag.Pos{File: f.file}, "no ClusterExtension or Subscription asks for package %q", f.pkg)
	case len(requests) == 0:
		return catalog.Request{}, diag.Errorf(diag.Pos{File: f.file}, "the file holds no ClusterExtension or Subscription")
	case len(requests) > 1:
		return catalog.Request{}, diag.Errorf(requests[1].from.Pos, "%s is a second request, after %s; pick one with --package", requests[1].from.ID, requests[0].from.ID)
	}
	r := requests[0]
	if err := r.Validate(); err != nil && !cmd.Flags().Changed("version") {
		return r.Request, &diag.PosError{Pos: r.from.Locate("spec", "source", "catalog"), Err: err}
	}
	if r.selects {
		notef(cmd, "note: the selector is not applied; every SOURCE counts as selected")
	}
	if !cmd.Flags().Changed("installed") {
		f.installed = r.installedCSV
	}
	return r.Request, nil
}

func (f *requestFlags) readRequests(cmd *cobra.Command) ([]filedRequest, error) {
	in := cmd.InOrStdin()
	if f.file != "-" {
		file, err := os.Open(f.file)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	objects, err := manifest.Read(f.file, in)
	if err != nil {
		return nil, err
	}
	var requests []filedRequest
	for _, m := range objects.Manifests {
		r := filedRequest{from: m}
		switch m.ID.Kind {
		case "ClusterExtension":
			err = r.readExtension(f.gates.Gates)
		case "Subscription":
			err = r.readSubscription()
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		requests = append(requests, r)
	}
	return requests, nil
}

func (r *filedRequest) readExtension(gates extension.Gates) error {
	var ext olmv1.ClusterExtension
	var raw struct {
		Spec struct {
			Source jsontext.Value `json:"source"`
		} `json:"spec"`
	}
	if err := cmp.Or(r.from.Decode(&ext), r.from.Decode(&raw)); err != nil {
		return err
	}
	var err error
	if r.Request, err = extension.Request(&ext, gates); err != nil {
		return &diag.PosError{Pos: r.from.Pos, Err: err}
	}
	r.selects = ext.Spec.Source.Catalog.Selector != nil
	// A misspelt "release" would otherwise give an answer without the pin.
	inSource := func(path ...string) diag.Pos { return r.from.Locate(append([]string{"spec", "source"}, path...)...) }
	return document.Unmarshal(raw.Spec.Source, &ext.Spec.Source, inSource, json.RejectUnknownMembers(true))
}

func (r *filedRequest) readSubscription() error {
	var sub struct {
		Spec struct {
			Package     string `json:"name"`
			Channel     string `json:"channel"`
			StartingCSV string `json:"startingCSV"`
		} `json:"spec"`
		Status struct {
			InstalledCSV string `json:"installedCSV"`
		} `json:"status"`
	}
	err := r.from.Decode(&sub)
	r.Request = catalog.Request{OLM: catalog.OLMv0, Package: sub.Spec.Package, StartingBundle: sub.Spec.StartingCSV}
	if r.installedCSV = sub.Status.InstalledCSV; sub.Spec.Channel != "" {
		r.Channels = []string{sub.Spec.Channel}
	}
	return err
}
