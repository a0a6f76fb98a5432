// Package rehearsal installs and updates a release payload on a throwaway API
// server, in the order of the Cluster Version Operator (CVO), and reports what
// is refused, stalls or does not settle. Start with [Run].
//
// A rehearsal has one cluster for each configuration, and a phase on it for each
// of the CVO's modes. Nothing runs there, so what operators would do is assumed.
package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/apply/scratch"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/payload"
)

// Release is a payload and the files that it was loaded from.
type Release struct {
	*payload.Payload
	Files fs.FS
}

// Options adjust [Run].
type Options struct {
	Programs scratch.Programs
	Target   payload.Target
	// All rehearses each profile and feature set that Target leaves open and that can take the update.
	All bool
	// Keep leaves the server running, unless Run fails. It does not go with All.
	Keep bool
	// Progress, if set, is told what is about to begin.
	Progress func(string)
}

// Report is the result of a rehearsal.
type Report struct {
	Findings      []diag.Finding `json:"-"`
	ServerVersion string         `json:"serverVersion"`
	Clusters      []Cluster      `json:"clusters"`
	Kept          *Kept          `json:"kept,omitempty"`
}

// Cluster is what happened in one configuration.
type Cluster struct {
	Witness *diag.Witness `json:"configuration"`
	Phases  []Phase       `json:"phases"`
}

// Phase counts what happened to the manifests in one mode.
type Phase struct {
	Mode      rollout.Mode `json:"mode"`
	Version   string       `json:"version,omitempty"`
	Created   int          `json:"created"`
	Changed   int          `json:"changed"`
	Deleted   int          `json:"deleted"`
	Unchanged int          `json:"unchanged"`
	Skipped   int          `json:"skipped"`
	Failed    int          `json:"failed"`
}

// Kept is a server that is still running.
type Kept struct {
	Kubeconfig string `json:"kubeconfig"`
	Dir        string `json:"directory"`
	PIDs       []int  `json:"pids"`
}

// StartError says that nothing could be rehearsed.
type StartError struct{ Err error }

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// Run installs before, updates to after, and reconciles. If before is nil, it installs after.
// Problems in the content are findings; with an error there is no report.
func Run(ctx context.Context, before, after *Release, opts Options) (*Report, error) {
	if opts.Progress == nil {
		opts.Progress = func(string) {}
	}
	scripts, err := newScripts(before, after, opts)
	if err != nil {
		return nil, &StartError{err}
	}
	report := &Report{}
	for _, s := range scripts {
		if err := report.rehearse(ctx, s, opts); err != nil {
			return nil, err
		}
	}
	if before != nil && !opts.All && isMinorUpdate(before, after) && !cvo.TakesMinorUpdates(opts.Target.FeatureSet) {
		report.add(note(assumed, "forced update", fmt.Sprintf("a cluster with the feature set %s takes a minor update only if that is forced",
			opts.Target.FeatureSet), "rehearse a new install for this feature set"))
	}
	return report, nil
}

// cvoUser is who the server's admission policies take the CVO for.
const cvoUser = "system:serviceaccount:openshift-cluster-version:default"

func (r *Report) rehearse(ctx context.Context, s *script, opts Options) (err error) {
	opts.Progress("starting a server for " + strings.Join(configspace.Witness(s.target).Flags(), " "))
	server, err := scratch.Start(ctx, scratch.Options{Programs: opts.Programs, Detach: opts.Keep, Flags: []string{
		// No webhook is registered. This holds even if one were.
		"--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
	}})
	if err != nil {
		return &StartError{err}
	}
	defer func() {
		if err != nil || !opts.Keep {
			err = errors.Join(err, server.Stop())
		}
	}()
	config, err := server.User(cvoUser, "system:masters")
	if err != nil {
		return err
	}
	engine, err := apply.New(config, rollout.EngineOptions())
	if err != nil {
		return err
	}
	c := newCluster(engine, server.Err, opts.Progress)
	if err := c.play(ctx, s); err != nil {
		return err
	}
	r.ServerVersion = server.Version.GitVersion
	witness := configspace.Witness(s.target)
	r.Clusters = append(r.Clusters, Cluster{witness, c.phases})
	for _, f := range c.findings {
		f.Witness = witness
		r.add(f)
	}
	minor, _ := strconv.Atoi(strings.TrimRight(server.Version.Minor, "+"))
	if f, differs := versionNote(minor, s.after.cvo); differs {
		r.add(f)
	}
	if !opts.Keep {
		return nil
	}
	r.Kept = &Kept{Kubeconfig: filepath.Join(server.Dir, "kubeconfig"), Dir: server.Dir, PIDs: server.PIDs()}
	return scratch.WriteKubeconfig(r.Kept.Kubeconfig, config)
}

// add records f, unless an earlier configuration has shown the same.
func (r *Report) add(f diag.Finding) {
	if !slices.ContainsFunc(r.Findings, func(other diag.Finding) bool {
		return other.Rule == f.Rule && other.Pos == f.Pos && other.Object == f.Object && other.Severity == f.Severity &&
			(f.Severity != diag.Note || other.Message == f.Message)
	}) {
		r.Findings = append(r.Findings, f)
	}
}

func versionNote(serverMinor int, release cvo.Version) (diag.Finding, bool) {
	minor, known := release.KubernetesMinor()
	message := fmt.Sprintf("the server is Kubernetes 1.%d, but %s has 1.%d, which may accept or refuse other things", serverMinor, release, minor)
	remedy := fmt.Sprintf("rehearse with a kube-apiserver of version 1.%d", minor)
	if !known {
		message = fmt.Sprintf("the server is Kubernetes 1.%d, and the manifests do not say which release they are for", serverMinor)
		remedy = "rehearse with a kube-apiserver of the release's version"
	}
	return note(serverVersion, "server", message, remedy), minor != serverMinor
}
