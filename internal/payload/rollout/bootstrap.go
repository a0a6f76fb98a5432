package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Bootstrap is what a hosted cluster needs before its CVO can start.
type Bootstrap struct {
	// Objects are to be applied.
	Objects []apply.Object
	// Manifests are those of the objects that come from the payload.
	Manifests []*payload.Manifest
	// LeftOut has every other manifest of manifests/, with the reason.
	LeftOut apply.Results
	// Warnings name the fields that their kinds lack, and the objects whose API is not there yet.
	Warnings []string
	// Findings are the warnings of the selection.
	Findings []diag.Finding
}

// NewBootstrap chooses from a selection that was made from files for the hosted cluster.
// It refuses whatever the release alone shows that a server would refuse.
func NewBootstrap(files fs.FS, selection *payload.Selection, release cvo.Version, version ClusterVersion) (*Bootstrap, error) {
	own := slices.DeleteFunc(slices.Clone(selection.All), func(m *payload.Manifest) bool { return !m.Own })
	if len(own) == 0 {
		return nil, errors.New("the source has no manifests/ directory with the CVO's manifests; " +
			"`oc adm release extract` leaves it out, so name the release image itself")
	}
	foreign := findForeignManifests(own)
	if err := refuseUnrendered(files, selection.Warnings, foreign); err != nil {
		return nil, err
	}
	b := &Bootstrap{Findings: selection.Warnings}
	b.choose(selection.Cluster, own, foreign)
	definitions := kinds.Define(b.Manifests)
	if err := b.keepServed(definitions, release); err != nil {
		return nil, err
	}
	tasks := make([]*task, len(b.Manifests))
	for i, m := range b.Manifests {
		// What may be bootstrapped is decided above, so a kind needs no row.
		tasks[i] = &task{Manifest: m, kind: cmp.Or(kinds.Lookup(kinds.GVKOf(m)), &kinds.Kind{})}
	}
	conflicts := prepare(tasks, definitions)
	markInvalid(tasks, definitions, release, false)
	if err := errors.Join(conflicts, refuseInvalid(tasks)); err != nil {
		return nil, err
	}
	for _, name := range configNamespaces {
		if !slices.ContainsFunc(b.Manifests, func(m *payload.Manifest) bool { return ids.IsNamespace(m.ID) && m.ID.Name == name }) {
			b.Objects = append(b.Objects, apply.Object{
				CreateOnly: true, Desired: newObject(apply.Ref{APIVersion: "v1", Kind: "Namespace", Name: name}),
			})
		}
	}
	for _, t := range tasks {
		object := t.bare()
		object.Adjust = keepOwners
		b.Objects, b.Warnings = append(b.Objects, object), append(b.Warnings, t.dropped...)
	}
	object, err := version.object()
	if err != nil {
		return nil, err
	}
	b.Objects = append(b.Objects, object)
	return b, version.validate(object, definitions)
}

// keepServed leaves out the objects whose API arrives only after the CVO has started, such as a
// ConsoleLink. It refuses a kind that no cluster serves, or that purser knows nothing about.
func (b *Bootstrap) keepServed(definitions kinds.Definitions, release cvo.Version) error {
	var refusals []error
	b.Manifests = slices.DeleteFunc(b.Manifests, func(m *payload.Manifest) bool {
		var noAllowlist *kinds.Allowlist
		crds := definitions.Of(m)
		_, unsupported := noAllowlist.Supports(m)
		switch unserved := noAllowlist.Unserved(m, definitions, release); {
		case unserved != nil:
			refusals = append(refusals, diag.Errorf(m.Pos, "%s: %w", refOf(m), unserved))
		case crds != nil && !crds[0].Serves(m.Version()):
			refusals = append(refusals, diag.Errorf(m.Pos, "%s: the CRD at %s does not serve version %s",
				refOf(m), crds[0].Manifest.Pos, m.Version()))
		case crds != nil || kinds.IsBuiltIn(m):
		case unsupported != nil:
			refusals = append(refusals, diag.Errorf(m.Pos, "%s: the kind is not supported, and no bootstrapped CRD defines it",
				refOf(m)))
		default:
			const reason = "its API is not part of the bootstrap, so the CVO applies it once it runs"
			b.LeftOut = append(b.LeftOut, skipped(m, reason))
			b.Warnings = append(b.Warnings, fmt.Sprintf("%s: %s is left out: %s", m.Pos, refOf(m), reason))
			return true
		}
		return false
	})
	return errors.Join(refusals...)
}

// AwaitCluster returns an engine for bootstrapping once the API server is ready.
// waiting, which may be nil, is told what is about to be retried and why.
func AwaitCluster(ctx context.Context, config *rest.Config, waiting func(what string, cause error)) (*apply.Engine, error) {
	if waiting == nil {
		waiting = func(string, error) {}
	}
	engine, err := apply.New(config, apply.Options{
		Waiting:   func(ref apply.Ref, cause error) { waiting(ref.String(), cause) },
		Permanent: isRetired,
	})
	if err != nil {
		return nil, &apply.UnreachableError{Host: config.Host, Err: err}
	}
	return engine, engine.AwaitServer(ctx, func(cause error) { waiting("the API server", cause) })
}

// isRetired reports whether err is about a built-in kind in a version that the
// server does not serve. No CRD can bring that back, so it is not worth a wait.
func isRetired(err error) bool {
	absent, ok := errors.AsType[*apply.NotServedError](err)
	if !ok {
		return false
	}
	row := kinds.AnyVersion(absent.GVK.Group, absent.GVK.Kind)
	builtIn := !strings.Contains(absent.GVK.Group, ".") || strings.HasSuffix(absent.GVK.Group, ".k8s.io")
	return builtIn && row != nil && row.Type != nil && row.GVK() != absent.GVK
}

// refuseUnrendered fails for each broken template that may hold something to
// bootstrap. The CVO only skips such a file, but could not start without it.
func refuseUnrendered(files fs.FS, warnings []diag.Finding, foreign *foreignManifests) error {
	var errs []error
	for _, w := range warnings {
		name := path.Base(w.File)
		if w.Rule != "template" || whyNotOwnFile(name) != "" || foreign.whyNamedAfter(name) != "" {
			continue
		}
		text, _ := fs.ReadFile(files, w.File) // without it, no kind is known
		stated := regexp.MustCompile(`(?m)^kind:[ "']*(\w*)`).FindAllSubmatch(text, -1)
		if stated == nil || slices.ContainsFunc(stated, func(kind [][]byte) bool { return whyNeverOfKind(string(kind[1])) == "" }) {
			errs = append(errs, diag.Errorf(w.Pos,
				"this file of the CVO cannot be rendered, and the cluster would lack its objects; %s", w.Remedy))
		}
	}
	return errors.Join(errs...)
}

// keepOwners keeps the owner that a later payload apply has set. It writes under
// the same field manager, so leaving the field out would remove it.
func keepOwners(desired, live *unstructured.Unstructured) error {
	if live != nil && desired.GetOwnerReferences() == nil {
		desired.SetOwnerReferences(live.GetOwnerReferences())
	}
	return nil
}

func (b *Bootstrap) choose(cluster *payload.Cluster, own []*payload.Manifest, foreign *foreignManifests) {
	reasons := make([]string, len(own))
	hosted := map[manifest.ID]*payload.Manifest{}
	for i, m := range own {
		reasons[i] = cmp.Or(foreign.whyNotOwn(m), whyNeverBootstrapped(m), whyExcluded(cluster, m))
		if reasons[i] == "" && cluster.Includes(m) {
			hosted[m.ID] = m
		}
	}
	for i, m := range own {
		if variant := hosted[m.ID]; reasons[i] == "" && variant != nil && !cluster.Includes(m) {
			reasons[i] = fmt.Sprintf("%s has the variant for %s", variant.Pos, cluster.Target.Profile)
		}
		if reasons[i] == "" {
			b.Manifests = append(b.Manifests, m)
		} else {
			b.LeftOut = append(b.LeftOut, skipped(m, reasons[i]))
		}
	}
}

func whyNeverBootstrapped(m *payload.Manifest) string {
	if _, marked := m.Annotations[annotation.DeleteKey]; marked {
		return "it is a deletion marker"
	}
	return whyNeverOfKind(m.ID.Kind)
}

func whyNeverOfKind(kind string) string {
	switch kind {
	case "Deployment":
		return "a hosted CVO runs in the management cluster, so no Deployment is applied"
	case "ServiceMonitor", "PrometheusRule":
		return "a hosted CVO is monitored in the management cluster, so no " + kind + " is applied"
	case clusterVersionRef.Kind:
		return "the ClusterVersion is given separately"
	}
	return ""
}

// whyExcluded gives the first inclusion rule that m fails. The CVO's CRDs and
// Namespace name only the self-managed profile, so that one passes too.
func whyExcluded(cluster *payload.Cluster, m *payload.Manifest) string {
	for _, verdict := range cluster.Explain(m) {
		switch {
		case verdict.Passed:
		case verdict.Rule != payload.RuleProfile:
			return verdict.Reason
		case m.Annotations[annotation.ProfilePrefix+payload.DefaultProfile] != "true":
			return fmt.Sprintf("it is for neither the profile %s nor %s", cluster.Target.Profile, payload.DefaultProfile)
		}
	}
	return ""
}

func newObject(ref apply.Ref) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetAPIVersion(ref.APIVersion)
	u.SetKind(ref.Kind)
	u.SetNamespace(ref.Namespace)
	u.SetName(ref.Name)
	return u
}
