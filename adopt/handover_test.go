package adopt_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

var defaults = adopt.Options{}

func TestHandOverFollowsTheSafeOrder(t *testing.T) {
	s := newScene(t)
	operator := s.operator(standin.Releasing, newCRD(t, machines, "v1:a"), newCRD(t, clusters, "v1"), newCRD(t, ipam, "v1"))
	input := []object{newCRD(t, machines, "v1:a b"), newCRD(t, boats, "v1"), newCRD(t, ipam, "v2"), newWebhooks(t, machines)}

	plan, err := adopt.Plan(t.Context(), s.access.Config, s.bundle(input...), defaults)
	if err != nil {
		t.Fatal(err)
	}
	s.wrote()
	s.finds(plan.Findings, diag.Note, "hand-over-unproven", "no sign", machines)
	s.same("planned actions", actions(plan.CRDs), "map[adopt:1 create:1 skip:1]")
	s.same("planned changes", plan.CRDs[2].Changes, "[{add to CCAPIO's unmanaged list true} {record the adopter purser false} {update version v1 false}]")

	report := s.succeed(defaults, input...)
	var order []string
	for _, r := range s.audit.Where(testenv.Request.Mutating) {
		order = append(order, map[bool]string{true: "try", false: "write " + r.Resource}[r.DryRun])
	}
	s.same("order", strings.Join(slices.Compact(order), ", "),
		"try, write clusterapis, try, write customresourcedefinitions, write validatingwebhookconfigurations")
	s.same("list", operator.Unmanaged(), []string{machines})
	s.same("findings", rules(report.Findings), "[ca-bundle-placeholder]")
	s.succeed(defaults, input...)
	s.wrote()

	status, err := adopt.Inspect(t.Context(), s.access.Config)
	if err != nil {
		t.Fatal(err)
	}
	s.same("status", status.CRDs[len(status.CRDs)-1], adopt.CRDStatus{
		Name: machines, Ownership: adopt.Ownership{Owner: adopt.OwnerAdopter, Managers: []string{"purser"}}, Unmanaged: true,
		ServedVersions: []string{"v1"}, StorageVersion: "v1", StoredVersions: []string{"v1"},
	})
	s.same("requirements", status.Requirements, []adopt.Requirement{{Name: "ccapio-" + machines, CRD: machines, Action: "Deny"}})
}

func TestUpgradeIsCheckedAgainstRequirements(t *testing.T) {
	s := newScene(t)
	operator := s.operator(standin.Releasing, newCRD(t, machines, "v1:a"), newCRD(t, clusters, "v1"))
	s.converge(defaults, newCRD(t, machines, "v1:a b"), newCRD(t, clusters, "v1"), newCRD(t, boats, "v1:a"))

	operator.Require("team", "Warn", newCRD(t, boats, "v1:a"))
	report := s.refuse(defaults, newCRD(t, machines, "v1:b"), newCRD(t, boats, "v1"))
	s.finds(report.Findings, diag.Error, "requirement-denied", machines, "ccapio-"+machines, "v1: field spec.a is removed, with 1 below it")
	s.finds(report.Findings, diag.Warning, "requirement-warning", boats, "team", "spec.a")
	s.same("findings", rules(report.Findings), "[requirement-warning requirement-denied signal-stands]")

	// CCAPIO never had b, and its requirement is there to say so. This run also has fewer CRDs.
	s.refuse(adopt.Options{Strict: true}, newCRD(t, machines, "v1:a"))
	report = s.succeed(defaults, newCRD(t, machines, "v1:a"))
	s.finds(report.Findings, diag.Warning, "requirement-predicted", "spec.b")
	s.wrote(machines)
	s.same("list", operator.Unmanaged(), []string{clusters, machines})
}

func TestEveryRefusalComesBeforeTheSignal(t *testing.T) {
	s := newScene(t)
	operator := s.operator(standin.Releasing, newCRD(t, machines, "v0", "v1:a"), newCRD(t, clusters, "v2"))
	invalid := with(t, newCRD(t, boats, "v1"), "nonsense", "spec", "scope")

	report := s.refuse(adopt.Options{Force: true}, newCRD(t, machines, "v1"), newCRD(t, clusters, "v1"), invalid, newCRD(t, ipam, "v1"))
	s.finds(report.Findings, diag.Error, "requirement-predicted", machines, "ccapio-"+machines, "version v0 is no longer served", "spec.a")
	s.finds(report.Findings, diag.Error, "stored-version-dropped", clusters, "v2")
	s.finds(report.Findings, diag.Error, "rejected", boats, "spec.scope")
	s.same("errors", diag.Count(report.Findings, diag.Error), 3)

	report = s.refuse(defaults, with(t, newCRD(t, "engines.cluster.x-k8s.io", "v1"), "Machine", "spec", "names", "kind"))
	s.finds(report.Findings, diag.Error, "name-conflict", "kind Machine", machines)

	operator.SetDown(true)
	report = s.refuse(defaults, newCRD(t, clusters, "v2"), newCRD(t, boats, "v1"))
	s.finds(report.Findings, diag.Error, "checker-down", boats, clusters)
	s.same("errors", diag.Count(report.Findings, diag.Error), 1)
	operator.SetDown(false)

	s.access = s.cluster.User(t, "reader")
	s.finds(s.fail(defaults, newCRD(t, boats, "v1")).Findings, diag.Error, "rbac", `cannot get resource "clusterapis"`)
	standin.Install(t, s.cluster, "test",
		testenv.Object(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader},
			rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}`),
		testenv.Object(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: reader},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}, subjects: [{kind: User, name: reader}]}`))
	testenv.Eventually(t, func() error { _, err := adopt.Inspect(t.Context(), s.access.Config); return err })
	report = s.fail(defaults, newCRD(t, clusters, "v2"))
	s.finds(report.Findings, diag.Error, "rbac", clusters, `cannot patch resource "customresourcedefinitions"`)
	s.finds(report.Findings, diag.Error, "rbac", `cannot patch resource "clusterapis"`)
}

func TestDenialAfterTheSignal(t *testing.T) {
	s := newScene(t)
	// The live CRD is no guide here: CCAPIO's own copy has a field that it lacks.
	s.operator(standin.Releasing, newCRD(t, machines, "v1:a"))
	standin.Install(t, s.cluster, "someone", newCRD(t, machines, "v1"))
	report := s.fail(defaults, newCRD(t, machines, "v1:b"), newCRD(t, boats, "v1"))
	s.finds(report.Findings, diag.Error, "requirement-denied", "spec.a")
	s.finds(report.Findings, diag.Warning, "signal-stands", machines, "changed no CRD")
	s.wrote("cluster")
}

func TestMarksWithNoAnswerEndInATimeout(t *testing.T) {
	s := newScene(t)
	operator := s.operator(standin.Silent, newCRD(t, machines, "v1"))
	input := []object{newCRD(t, machines, "v1:a"), newCRD(t, boats, "v1")}
	shortTimeout := adopt.Options{Timeout: 100 * time.Millisecond}

	report := s.fail(shortTimeout, input...)
	s.finds(report.Findings, diag.Error, "no-acknowledgement", "timed out after 100ms")
	s.finds(report.Findings, diag.Warning, "signal-stands", machines, "changed no CRD")
	s.wrote("cluster")
	// Finding the name listed does not excuse the next run from waiting.
	s.finds(s.refuse(shortTimeout, input...).Findings, diag.Error, "no-acknowledgement")

	operator.SetMode(standin.Releasing)
	s.succeed(defaults, input...)
	s.wrote(machines, boats)
}

func TestRevertIsNoticed(t *testing.T) {
	s := newScene(t)
	s.operator(standin.Reverting, newCRD(t, machines, "v1"))
	awaitRevert := func(step string) {
		if strings.HasPrefix(step, "giving CCAPIO") {
			testenv.Eventually(t, func() error { return s.hasField(machines, "a", false) })
		}
	}
	report := s.fail(adopt.Options{Progress: awaitRevert}, newCRD(t, machines, "v1:a"), newWebhooks(t, machines))
	s.finds(report.Findings, diag.Error, "reverted", machines, "CCAPIO reverted")
	s.finds(report.Findings, diag.Warning, "signal-stands")
	s.wrote("cluster", machines)
	s.same("reverted", report.CRDs[0].Reverted, true)

	status, err := adopt.Inspect(t.Context(), s.access.Config)
	if err != nil {
		t.Fatal(err)
	}
	s.same("owner", status.CRDs[0].Owner, adopt.OwnerCCAPIO)
	s.finds(status.Findings, diag.Warning, "reverted", machines)
}

func TestAcknowledgementWithoutARequirement(t *testing.T) {
	s := newScene(t)
	operator := s.operator(standin.Reverting, newCRD(t, machines, "v1"))
	slowToRevert := func(step string) {
		if strings.HasPrefix(step, "applying") {
			operator.SetMode(standin.Silent)
		}
	}
	report := s.succeed(adopt.Options{Progress: slowToRevert}, newCRD(t, machines, "v1:a"))
	s.finds(report.Findings, diag.Note, "hand-over-unproven", machines)

	// Now nothing can tell whether CCAPIO needs the field.
	s.finds(s.refuse(defaults, newCRD(t, machines, "v1")).Findings, diag.Error, "requirement-predicted", "--force")
	s.succeed(adopt.Options{Force: true}, newCRD(t, machines, "v1"))
}

func TestAlsoUnmanage(t *testing.T) {
	s := newScene(t)
	operator := s.operator(standin.Releasing, newCRD(t, machines, "v1"), newCRD(t, boats, "v1"), newCRD(t, ipam, "v1"))
	operator.Withhold(boats)
	input := []object{newCRD(t, machines, "v1"), newCRD(t, boats, "v1"), newCRD(t, ipam, "v1")}

	report := s.refuse(adopt.Options{AlsoUnmanage: []string{"baots.infrastructure.cluster.x-k8s.io", ipam}}, input...)
	s.finds(report.Findings, diag.Error, "also-unmanage", `did you mean "`+boats)
	s.finds(report.Findings, diag.Error, "also-unmanage", "--adopt-ipam")

	// The operator acknowledges no list with an absent CRD, so boats has to be listed last.
	s.converge(adopt.Options{AlsoUnmanage: []string{boats}}, input...)
	s.same("list", operator.Unmanaged(), []string{machines, boats})

	operator.Withhold(boats)
	status, err := adopt.Inspect(t.Context(), s.access.Config)
	if err != nil {
		t.Fatal(err)
	}
	s.finds(status.Findings, diag.Warning, "also-unmanage", boats, "does not exist")
}

func TestDetection(t *testing.T) {
	s := newScene(t)
	standin.InstallAPIs(t, s.cluster)
	standin.Install(t, s.cluster, "olm", with(t, newCRD(t, machines, "v1:a"), "{app.kubernetes.io/managed-by: boxcutter}", "metadata", "labels"))

	// A served API alone is no operator, and without one a removal is only a warning.
	report := s.succeed(defaults, newCRD(t, machines, "v1"))
	s.same("present", report.CCAPIO.Present, false)
	s.same("ownership", report.CRDs[0].Ownership, adopt.Ownership{Owner: adopt.OwnerOther, Managers: []string{"olm"}})
	s.finds(report.Findings, diag.Warning, "requirement-predicted", "spec.a")
	s.wrote(machines)

	s.operator(standin.Silent, newCRD(t, clusters, "v1"))
	report = s.succeed(adopt.Options{CCAPIO: adopt.Off}, newCRD(t, clusters, "v1:a"))
	s.finds(report.Findings, diag.Warning, "ccapio-owned", clusters)
	s.same("requests to CCAPIO's APIs", s.audit.Where(func(r testenv.Request) bool { return strings.Contains(r.URI, "openshift.io") }), "[]")
}
