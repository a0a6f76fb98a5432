// Package ccapio speaks the hand-over protocol of OpenShift's Cluster CAPI
// Operator (CCAPIO): the ClusterAPI object with its list of unmanaged CRDs, and
// the CompatibilityRequirements that guard a CRD afterwards. Start with [Read].
package ccapio

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purser/purser/internal/apply"
)

var singleton = apply.Ref{APIVersion: "operator.openshift.io/v1alpha1", Kind: "ClusterAPI", Name: "cluster"}

// ClusterAPI is the object through which CRDs are handed over. It is zero where there is none.
type ClusterAPI struct {
	// Served reports whether the cluster has the API at all.
	Served   bool `json:"-"`
	Metadata struct {
		Generation int64 `json:"generation"`
	} `json:"metadata"`
	Spec struct {
		Unmanaged []string `json:"unmanagedCustomResourceDefinitions"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64  `json:"observedRevisionGeneration"`
		DesiredRevision    string `json:"desiredRevision"`
		CurrentRevision    string `json:"currentRevision"`
		Revisions          []struct {
			Name      string   `json:"name"`
			Unmanaged []string `json:"unmanagedCustomResourceDefinitions"`
		} `json:"revisions"`
	} `json:"status"`
}

// Read gets the ClusterAPI object. Where its API is not served, that takes only discovery.
func Read(ctx context.Context, engine *apply.Engine) (ClusterAPI, error) {
	live, err := engine.Get(ctx, singleton)
	if apply.IsNotServed(err) {
		return ClusterAPI{}, nil
	}
	if err != nil {
		return ClusterAPI{}, err
	}
	return Of(live)
}

// Of reads a ClusterAPI that the server returned, or nil.
func Of(live *unstructured.Unstructured) (ClusterAPI, error) {
	var c ClusterAPI
	if live != nil {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &c); err != nil {
			return c, fmt.Errorf("read %s: %w", singleton, err)
		}
	}
	c.Served = true
	return c, nil
}

// HasStatus reports whether an operator has ever worked on the object.
func (c *ClusterAPI) HasStatus() bool {
	return c.Status.DesiredRevision != "" || c.Status.ObservedGeneration > 0
}

// Lists reports whether CCAPIO has been told to release the CRD called name.
func (c *ClusterAPI) Lists(name string) bool { return slices.Contains(c.Spec.Unmanaged, name) }

// Released reports whether the revision that CCAPIO has installed leaves the CRD called name alone.
func (c *ClusterAPI) Released(name string) bool {
	for _, r := range c.Status.Revisions {
		if r.Name == c.Status.CurrentRevision {
			return slices.Contains(r.Unmanaged, name)
		}
	}
	return false
}

// Pending says what keeps a generation of the list from counting as acknowledged, if anything.
func (c *ClusterAPI) Pending(generation int64) string {
	switch s := c.Status; {
	case !c.HasStatus():
		return "the ClusterAPI object has no status"
	case s.ObservedGeneration < generation:
		return fmt.Sprintf("it has seen generation %d, not %d", s.ObservedGeneration, generation)
	case s.CurrentRevision != s.DesiredRevision:
		return fmt.Sprintf("it has not finished installing revision %s", s.DesiredRevision)
	}
	return ""
}

// Signal returns the write that adds names to the unmanaged list. It resends
// the whole live list in its order, since dropping an entry is refused and
// reordering makes a new generation; the engine retries if someone else writes first.
func Signal(names []string) apply.Object {
	desired := &unstructured.Unstructured{}
	desired.SetAPIVersion(singleton.APIVersion)
	desired.SetKind(singleton.Kind)
	desired.SetName(singleton.Name)
	return apply.Object{Desired: desired, Adjust: func(desired, live *unstructured.Unstructured) error {
		c, err := Of(live)
		if err != nil {
			return err
		}
		list := append(slices.Clone(c.Spec.Unmanaged), slices.DeleteFunc(slices.Clone(names), c.Lists)...)
		return unstructured.SetNestedStringSlice(desired.Object, list, "spec", "unmanagedCustomResourceDefinitions")
	}}
}

// Await polls until CCAPIO has acknowledged a generation of the list. It tolerates
// failed polls. When ctx ends first, the error says what was still missing.
func Await(ctx context.Context, engine *apply.Engine, generation int64) (ClusterAPI, error) {
	missing := errors.New("the server did not answer")
	for delay := 25 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		c, err := Read(ctx, engine)
		if err == nil {
			pending := c.Pending(generation)
			if pending == "" {
				return c, nil
			}
			missing = errors.New(pending)
		} else if ctx.Err() == nil {
			missing = err
		}
		select {
		case <-ctx.Done():
			return ClusterAPI{}, &waitError{missing, ctx.Err()}
		case <-time.After(delay):
		}
	}
}

// waitError reads as what was still missing, and also wraps the context's error.
type waitError struct{ missing, ended error }

func (e *waitError) Error() string   { return e.missing.Error() }
func (e *waitError) Unwrap() []error { return []error{e.missing, e.ended} }

// OperatorProblems returns the unhealthy conditions of CCAPIO's ClusterOperator. It only
// helps to explain a timeout, so a failure to read it is ignored.
func OperatorProblems(ctx context.Context, engine *apply.Engine) []string {
	operator, err := engine.Get(ctx,
		apply.Ref{APIVersion: "config.openshift.io/v1", Kind: "ClusterOperator", Name: "cluster-api"})
	if err != nil || operator == nil {
		return nil
	}
	var lines []string
	for _, controller := range []string{"RevisionController", "InstallerController"} {
		for _, bad := range [][2]string{{"Available", "False"}, {"Progressing", "True"}} {
			// A non-retryable error stops progress, so its condition is Progressing=False.
			c := apply.ConditionOf(operator, controller+bad[0])
			if c.Status == bad[1] || strings.Contains(c.Reason, "Error") {
				lines = append(lines, fmt.Sprintf("%s%s=%s (%s: %s)", controller, bad[0], c.Status, c.Reason, c.Message))
			}
		}
	}
	return lines
}
