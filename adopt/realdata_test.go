package adopt_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

// hypershiftLabels are the plurals that HyperShift's installer labels, by the label's value.
var hypershiftLabels = map[string]string{
	"v1beta2": "awsclusters awsmachines awsmachinetemplates ibmpowervsclusters ibmpowervsimages ibmpowervsmachines " +
		"ibmpowervsmachinetemplates ibmvpcclusters",
	"v1beta1": "agentclusters agentmachines agentmachinetemplates azureclusters azuremachines azuremachinetemplates gcpclusters " +
		"gcpclustertemplates gcpmachines gcpmachinetemplates openstackclusters openstackclustertemplates openstackmachines openstackmachinetemplates",
	"v1alpha1": "kubevirtclusters kubevirtmachines kubevirtmachinetemplates openstackclusteridentities openstackfloatingippools openstackservers images",
}

func TestHyperShiftBesideCCAPIO(t *testing.T) {
	load := func(pattern string) []object { return standin.Load(t, testenv.Shared(t, "capi/"+pattern)) }
	theirs, hypershift := load("ccapio-crds/*.yaml"), load("hypershift-crds/*/*.yaml")
	s := sceneOn(t, testenv.StartCluster(t))

	standin.Install(t, s.cluster, "capi-operator.openshift.io/InstallerController", theirs[0])
	s.finds(s.refuse(defaults, theirs[0]).Findings, diag.Error, "no-acknowledgement", "not served", "--ccapio=off")
	operator := s.operator(standin.Releasing, theirs...)

	report := s.refuse(defaults, load("older-crds/*.yaml")...)
	s.same("older CRDs", actions(report.CRDs), "map[create:3 refuse:8 skip:2]")
	for _, step := range report.CRDs {
		if step.Action == adopt.Refuse {
			s.finds(report.Findings, diag.Error, "stored-version-dropped", step.Name, "v1beta2")
		}
	}
	report = s.refuse(adopt.Options{AdoptIPAM: true}, hypershift...)
	s.same("with IPAM", actions(report.CRDs), "map[adopt:12 create:68 refuse:2]")
	s.finds(report.Findings, diag.Error, "requirement-predicted", ipam, "version v1alpha1 is no longer served")

	standin.Install(t, s.cluster, "test", newMachine(t, "before"))
	seen := watchMachines(s)
	s.same("watched", <-seen, "before")

	report = s.succeed(adopt.Options{KeepCompatible: true}, hypershift...)
	s.same("keeping CCAPIO's CRDs", actions(report.CRDs), "map[create:68 skip:14]")
	s.same("writes", len(s.audit.Writes()), 68)
	s.same("list", operator.Unmanaged(), "[]")

	report = s.converge(defaults, hypershift...)
	s.same("adoption", actions(report.CRDs), "map[adopt:12 skip:2 unchanged:68]")
	var shared []string
	for _, crd := range theirs {
		if !strings.Contains(crd.GetName(), ".ipam.") {
			shared = append(shared, crd.GetName())
		}
	}
	s.same("list", operator.Unmanaged(), slices.Sorted(slices.Values(shared)))
	if s.cluster.Get(t, "cluster.x-k8s.io/v1beta2", "Machine", "default", "before") == nil {
		t.Error("the earlier Machine is gone")
	}
	standin.Install(t, s.cluster, "test", newMachine(t, "after"))
	for name := <-seen; name != "after"; name = <-seen {
		if name != "before" {
			t.Fatalf("the watch ended: %q", name)
		}
	}

	labelled := 0
	for _, crd := range hypershift {
		for version, plurals := range hypershiftLabels {
			if slices.Contains(strings.Fields(plurals), text(crd, "spec", "names", "plural")) {
				labelled++
				s.same("contract of "+crd.GetName(), s.live(crd.GetName()).GetLabels()["cluster.x-k8s.io/v1beta1"], version)
			}
		}
	}
	s.same("contract labels", labelled, 29)

	s.succeed(defaults, load("hypershift-crds/cluster-api/*.yaml")...)
	s.wrote()
}

func newMachine(t testing.TB, name string) object {
	return testenv.Object(t, `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {namespace: default, name: `+name+`},
		spec: {clusterName: c, bootstrap: {dataSecretName: s}, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: m}}}`)
}

// watchMachines sends the name of each Machine that it sees, or else an error's
// text. Like any controller, it resumes a watch that the server has closed.
func watchMachines(s *scene) <-chan string {
	seen := make(chan string, 100)
	ctx, cancel := context.WithTimeout(s.Context(), 5*time.Minute)
	go func() {
		defer cancel()
		defer close(seen)
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion("cluster.x-k8s.io/v1beta2")
		list.SetKind("MachineList")
		for version := ""; ctx.Err() == nil; {
			w, err := s.cluster.Client.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}})
			if err != nil {
				seen <- err.Error()
				return
			}
			for event := range w.ResultChan() {
				if event.Type != watch.Error {
					version = event.Object.(object).GetResourceVersion()
					seen <- event.Object.(object).GetName()
				} else if err := apierrors.FromObject(event.Object); apierrors.IsResourceExpired(err) {
					version = ""
				} else {
					seen <- err.Error()
				}
			}
		}
	}()
	return seen
}
