package adopt_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

const installer = "capi-operator.openshift.io/InstallerController"

func (s *scene) inspect() *adopt.Status {
	s.Helper()
	status, err := adopt.Inspect(s.Context(), s.access.Config)
	if err != nil {
		s.Fatal(err)
	}
	return status
}

func TestOtherOwners(t *testing.T) {
	const release = "meta.helm.sh/release-name: r, meta.helm.sh/release-namespace: ns"
	for name, c := range map[string]struct{ manager, metadata, want string }{
		"a Helm release":           {"helm", "annotations: {" + release + "}", "Helm release ns/r"},
		"a release that keeps it":  {"helm", "annotations: {helm.sh/resource-policy: keep, " + release + "}", ""},
		"a chart's crds directory": {"helm", "", ""},
		"Argo CD's field manager":  {"argocd-controller", "", "Argo CD"},
		"Argo CD's annotation":     {"other", "annotations: {argocd.argoproj.io/tracking-id: x}", "Argo CD"},
		"a Kustomization":          {"kustomize-controller", "labels: {kustomize.toolkit.fluxcd.io/name: k}", "Flux Kustomization k"},
		"one that has let go":      {"kustomize-controller", "annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}", ""},
		"a HelmRelease":            {"helm-controller", "labels: {helm.toolkit.fluxcd.io/name: h}", "Flux HelmRelease h"},
		"an operator":              {"catalog", `labels: {operators.coreos.com/boats.ns: ""}`, "OLM installed"},
		"an extension":             {"other", "labels: {olm.operatorframework.io/owner-name: e}", "ClusterExtension e"},
		"an owner reference":       {"other", `ownerReferences: [{apiVersion: v1, kind: Namespace, name: ns, uid: "1"}]`, "Namespace ns"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			standin.Install(t, s.cluster, c.manager, with(t, newCRD(t, boats, "v1"), "{name: "+boats+", "+c.metadata+"}", "metadata"))
			// The claim outlasts the adoption, and so does the warning.
			input := newCRD(t, boats, "v1:a")
			for _, findings := range [][]diag.Finding{s.succeed(defaults, input).Findings, s.succeed(defaults, input).Findings, s.inspect().Findings} {
				if c.want == "" {
					s.same("findings", rules(findings), "[]")
				} else {
					s.finds(findings, diag.Warning, "other-owner", c.want)
				}
			}
			s.wrote()
			s.same("protected", s.live(boats).GetAnnotations()["helm.sh/resource-policy"] == "keep", strings.Contains(c.metadata, release))
		})
	}
}

func TestKeepCompatible(t *testing.T) {
	s := newScene(t)
	operator := s.operator(standin.Reverting, newCRD(t, machines, "v0", "v1:a b"), newCRD(t, clusters, "v1"))
	keep := adopt.Options{KeepCompatible: true}
	input := []object{newCRD(t, machines, "v1:a"), newCRD(t, clusters, "v1"), newCRD(t, boats, "v1")}
	suggested := func(objects ...object) bool {
		report, _ := adopt.Plan(t.Context(), s.access.Config, s.bundle(objects...), defaults)
		return slices.ContainsFunc(report.Findings, func(f diag.Finding) bool { return strings.Contains(f.Remedy, "keep compatible") })
	}
	s.same("suggested", suggested(input...), true)

	for want, crd := range map[string]object{
		"spec.c in v1":      newCRD(t, machines, "v1:a c"),
		"version v2":        newCRD(t, machines, "v2", "v1"),
		"the scope Cluster": with(t, newCRD(t, machines, "v1"), "Cluster", "spec", "scope"),
	} {
		s.same("suggested without "+want, suggested(crd, input[1]), false)
		report := s.refuse(keep, crd, input[2])
		s.finds(report.Findings, diag.Error, "keep-compatible", machines, want)
		s.same("findings", len(report.Findings), 1)
	}

	report := s.succeed(keep, input...)
	s.wrote(boats)
	s.same("actions", actions(report.CRDs), "map[create:1 skip:2]")
	s.same("findings", rules(report.Findings), "[]")
	s.same("list", operator.Unmanaged(), "[]")

	// A CRD that CCAPIO has really released is the adopter's to upgrade.
	operator.SetMode(standin.Releasing)
	s.succeed(defaults, input[1])
	s.succeed(keep, input[0], newCRD(t, clusters, "v1:a"))
	s.wrote(clusters)
	report, _ = adopt.Plan(t.Context(), s.access.Config, s.bundle(newCRD(t, machines, "v0", "v1:a b c")), defaults)
	s.same("findings once there is a sign", rules(report.Findings), "[]")
}

func TestNoteComesBeforeTheSignal(t *testing.T) {
	s := newScene(t)
	s.operator(standin.Releasing, newCRD(t, machines, "v1"))
	noted := false
	s.succeed(adopt.Options{Progress: func(step string) {
		if strings.Contains(step, "no sign") {
			noted = true
			s.wrote()
		}
	}}, newCRD(t, machines, "v1:a"))
	s.same("noted", noted, true)
}

func TestRevertWithEqualSchemas(t *testing.T) {
	s := newScene(t)
	madeBy := func(who string) object {
		return with(t, newCRD(t, machines, "v1"), who, "metadata", "annotations", "made-by")
	}
	off := adopt.Options{CCAPIO: adopt.Off}
	standin.Install(t, s.cluster, installer, madeBy("ccapio"))
	s.converge(off, madeBy("adopter"))
	s.same("findings before the revert", rules(s.inspect().Findings), "[]")

	standin.Install(t, s.cluster, installer, madeBy("ccapio"))
	status := s.inspect()
	s.same("owner", status.CRDs[0].Owner, adopt.OwnerCCAPIO)
	s.finds(status.Findings, diag.Warning, "reverted", machines)

	// To agree with CCAPIO later is no revert.
	s.converge(off, madeBy("ccapio"))
	s.same("findings after the next adoption", rules(s.inspect().Findings), "[]")

	// A write that takes nothing back shows by its time.
	testenv.Eventually(t, func() error {
		revision := fmt.Sprint("r", users.Add(1))
		standin.Install(t, s.cluster, installer, with(t, madeBy("ccapio"), revision, "metadata", "annotations", "capi-operator.openshift.io/revision"))
		if !slices.Contains(rules(s.inspect().Findings), "reverted") {
			return errors.New("the status does not report CCAPIO's write")
		}
		return nil
	})
}

func TestCCAPIOWithoutMarks(t *testing.T) {
	s := newScene(t)
	if err := s.cluster.Client.Create(t.Context(), newCRD(t, machines, "v0", "v1"), client.FieldOwner("cluster-capi-operator")); err != nil {
		t.Fatal(err)
	}
	report := s.refuse(adopt.Options{Force: true}, newCRD(t, machines, "v1"))
	s.same("detection", []any{report.CCAPIO.Known, report.CCAPIO.Present, report.CRDs[0].Owner}, "[true true ccapio]")
	s.finds(report.Findings, diag.Error, "requirement-predicted", "version v0 is no longer served")
	s.finds(report.Findings, diag.Error, "ccapio-owned", "4.21")
	s.finds(report.Findings, diag.Note, "keep-compatible", "--keep-compatible")

	s.succeed(adopt.Options{KeepCompatible: true}, newCRD(t, machines, "v1"), newCRD(t, boats, "v1"))
	s.wrote(boats)

	// A later CCAPIO that has not marked the CRD does not ship it, and must not be told to release it.
	operator := s.operator(standin.Releasing, newCRD(t, clusters, "v1"))
	s.succeed(defaults, newCRD(t, machines, "v0", "v1:a"))
	s.same("list", operator.Unmanaged(), "[]")
}

func TestReleaseAnnotationsShowCCAPIO(t *testing.T) {
	for featureSets, present := range map[string]bool{"CustomNoUpgrade,TechPreviewNoUpgrade": true, "Default": false} {
		t.Run(featureSets, func(t *testing.T) {
			s := newScene(t)
			standin.Install(t, s.cluster, "unknown", with(t, newCRD(t, ipam, "v1"), fmt.Sprintf(
				"{name: %s, labels: {cluster.x-k8s.io/provider: cluster-api}, annotations: {release.openshift.io/feature-set: %q}}",
				ipam, featureSets), "metadata"))
			s.same("present", s.inspect().CCAPIO.Present, present)
		})
	}
}

func TestStatusReportsAnUnmetRequirement(t *testing.T) {
	s := newScene(t)
	s.operator(standin.Silent).Require("team", "Warn", newCRD(t, boats, "v1"))
	requirement := s.cluster.Get(t, "apiextensions.openshift.io/v1alpha1", "CompatibilityRequirement", "", "team")
	requirement = with(t, requirement, `[{type: Compatible, status: "False", reason: CRDNotFound, message: absent,
		lastTransitionTime: "2026-01-01T00:00:00Z"}]`, "status", "conditions")
	if err := s.cluster.Client.Status().Update(t.Context(), requirement); err != nil {
		t.Fatal(err)
	}
	s.finds(s.inspect().Findings, diag.Warning, "requirement-unmet", boats, "CRDNotFound")
}

func TestClaimsInTheInput(t *testing.T) {
	s := newScene(t)
	claimed := func() object {
		return with(t, newCRD(t, boats, "v1"), "{meta.helm.sh/release-name: fleet}", "metadata", "annotations")
	}
	exported := with(t, claimed(), "other-cluster", "metadata", "uid")
	for range 2 {
		s.same("findings", rules(s.succeed(defaults, exported).Findings), "[]")
	}
	// One that the author wrote stays, and is protected in the same write.
	s.converge(defaults, claimed())
	s.same("policy", s.live(boats).GetAnnotations()["helm.sh/resource-policy"], "keep")
}
