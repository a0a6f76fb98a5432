package adopt_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv/standin"
	"github.com/purser/purser/manifest"
)

func TestRulesListsEveryRule(t *testing.T) {
	source, err := os.ReadFile("rules.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`ID: "(.*?)"`).FindAllStringSubmatch(string(source), -1)
	var listed, want []string
	for _, rule := range adopt.Rules() {
		listed = append(listed, rule.ID)
	}
	for _, match := range declared {
		want = append(want, match[1])
	}
	if !slices.Equal(listed, want) {
		t.Errorf("Rules lists %v, want %v", listed, want)
	}
}

func TestEveryRuleIsNamedInATest(t *testing.T) {
	files, err := filepath.Glob("*_test.go")
	if err != nil {
		t.Fatal(err)
	}
	var tests []byte
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		tests = append(tests, source...)
	}
	for _, rule := range adopt.Rules() {
		if !regexp.MustCompile(`["\[ ]` + rule.ID + `["\]]`).Match(tests) {
			t.Errorf("no test expects a finding of %s", rule.ID)
		}
	}
}

func TestErrorsWrapTheirCauses(t *testing.T) {
	s := newScene(t)
	crd := newCRD(t, machines, "v1")
	_, err := adopt.Run(t.Context(), s.cluster.User(t, "unprivileged").Config, s.bundle(crd), defaults)
	s.same("forbidden", apierrors.IsForbidden(err), true)

	_, err = s.run(defaults, with(t, crd, "Sideways", "spec", "scope"))
	s.same("invalid", apierrors.IsInvalid(err), true)
	s.same("forbidden", apierrors.IsForbidden(err), false)

	s.operator(standin.Silent, crd)
	_, err = s.run(adopt.Options{Timeout: 50 * time.Millisecond}, crd)
	s.same("timed out", errors.Is(err, context.DeadlineExceeded), true)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = adopt.Run(ctx, s.access.Config, s.bundle(crd), adopt.Options{Progress: func(step string) {
		if strings.HasPrefix(step, "waiting") {
			cancel()
		}
	}})
	s.same("interrupted", errors.Is(err, context.Canceled), true)
}

func TestAdviceNamesOnlyTheCallersFlags(t *testing.T) {
	s := newScene(t)
	crd := newCRD(t, machines, "v1")
	s.succeed(adopt.Options{BundleVersion: "2.0.0"}, crd)
	for hint, suffix := range map[string]string{"": "force the downgrade", "-f": "force the downgrade (-f)"} {
		options := adopt.Options{BundleVersion: "1.0.0", Hints: map[string]string{"Force": hint}}
		report, _ := adopt.Plan(t.Context(), s.access.Config, s.bundle(crd), options)
		if !slices.ContainsFunc(report.Findings, func(f diag.Finding) bool { return strings.HasSuffix(f.Remedy, suffix) }) {
			t.Errorf("no remedy ends in %q: %+v", suffix, report.Findings)
		}
	}
}

func TestNilAndZeroValues(t *testing.T) {
	var noContext context.Context
	valid, err := adopt.NewBundle(boatMachines)
	if err != nil {
		t.Fatal(err)
	}
	failure := func(_ any, err error) error { return err }
	errs := []error{
		failure(adopt.NewBundle()),
		failure(adopt.NewBundle(nil)),
		failure(adopt.NewBundle(object(nil))),
		failure(adopt.NewBundle(&unstructured.Unstructured{})),
		failure(adopt.NewBundle((*apiextensionsv1.CustomResourceDefinition)(nil))),
		failure(adopt.NewBundle(&apiextensionsv1.CustomResourceDefinition{})),
		failure(adopt.NewBundleFromManifests()),
		failure(adopt.NewBundleFromManifests(nil)),
		failure(adopt.NewBundleFromManifests(&manifest.Manifest{})),
		failure(adopt.Plan(noContext, nil, valid, adopt.Options{})),
		failure(adopt.Run(t.Context(), nil, valid, adopt.Options{})),
		failure(adopt.Inspect(t.Context(), nil)),
		failure(adopt.Inspect(noContext, &rest.Config{})),
	}
	for _, bundle := range []*adopt.Bundle{nil, {}} {
		errs = append(errs,
			adopt.Options{}.Validate(bundle),
			failure(adopt.Plan(t.Context(), nil, bundle, adopt.Options{})),
			failure(adopt.Run(t.Context(), &rest.Config{}, bundle, adopt.Options{})))
		if objects := bundle.Objects(); len(objects) > 0 {
			t.Errorf("an empty bundle has %v", objects)
		}
	}
	for i, err := range errs {
		if err == nil {
			t.Errorf("call %d returned no error", i)
		}
	}
}
