package olm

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
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/extension"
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
		command.Notef(cmd, "note: the selector is not applied; every SOURCE counts as selected")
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

// decodeSpec refuses unknown fields: a misspelt "release" would otherwise give an answer without the pin.
func decodeSpec(m *manifest.Manifest, spec any) error {
	var object struct {
		Spec jsontext.Value `json:"spec"`
	}
	if err := m.Decode(&object); err != nil || object.Spec == nil {
		return cmp.Or(err, diag.Errorf(m.Pos, "%s has no spec", m.ID))
	}
	inSpec := func(path ...string) diag.Pos { return m.Locate(append([]string{"spec"}, path...)...) }
	return document.Unmarshal(object.Spec, spec, inSpec, json.RejectUnknownMembers(true))
}

func (r *filedRequest) readExtension(gates extension.Gates) (err error) {
	var ext olmv1.ClusterExtension
	var known struct {
		olmv1.ClusterExtensionSpec
		Experimental int `json:"progressDeadlineMinutes"`
	}
	if err := cmp.Or(r.from.Decode(&ext), decodeSpec(r.from, &known)); err != nil {
		return err
	}
	if r.Request, err = extension.Request(&ext, gates); err != nil {
		return &diag.PosError{Pos: r.from.Pos, Err: err}
	}
	r.selects = ext.Spec.Source.Catalog.Selector != nil
	return nil
}

func (r *filedRequest) readSubscription() error {
	var spec struct {
		Package         string         `json:"name"`
		Channel         string         `json:"channel"`
		StartingCSV     string         `json:"startingCSV"`
		Source          string         `json:"source"`
		SourceNamespace string         `json:"sourceNamespace"`
		Approval        string         `json:"installPlanApproval"`
		Config          jsontext.Value `json:"config"`
	}
	var sub struct {
		Status struct {
			InstalledCSV string `json:"installedCSV"`
		} `json:"status"`
	}
	err := cmp.Or(decodeSpec(r.from, &spec), r.from.Decode(&sub))
	r.Request = catalog.Request{OLM: catalog.OLMv0, Package: spec.Package, StartingBundle: spec.StartingCSV}
	if r.installedCSV = sub.Status.InstalledCSV; spec.Channel != "" {
		r.Channels = []string{spec.Channel}
	}
	return err
}
