package adopt_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

// fullAdoption sets up an adoption that takes every type of write: the signal,
// a new CRD, a change of ownership, an adopted CRD, and a webhook configuration.
func fullAdoption(s *scene) (input []object, check func()) {
	operator := s.operator(standin.Releasing, with(s.T, newCRD(s.T, boats, "v1"), "v0", "metadata", "labels", "cluster.x-k8s.io/v1alpha4"))
	input = []object{newCRD(s.T, boats, "v1:a"), newCRD(s.T, machines, "v1"), newWebhooks(s.T, machines)}
	return input, func() {
		s.Helper()
		s.same("list", operator.Unmanaged(), []string{boats})
		s.same("stale label", s.live(boats).GetLabels()["cluster.x-k8s.io/v1alpha4"], "")
		if err := s.hasField(boats, "a", true); err != nil {
			s.Error(err)
		}
		report := s.succeed(defaults, input...)
		s.same("left to do", actions(slices.Concat(report.CRDs, report.Webhooks)), "map[unchanged:3]")
	}
}

func TestKilledRunIsFinishedByTheNext(t *testing.T) {
	const writes = 5
	for n := 1; n <= writes; n++ {
		t.Run(fmt.Sprint("after write ", n), func(t *testing.T) {
			s := newScene(t)
			input, check := fullAdoption(s)
			ctx, kill := context.WithCancel(t.Context())
			defer kill()
			proxy := s.access.Proxy(t, testenv.StopAfterWrites(n, kill))
			report, err := adopt.Run(ctx, proxy.Config, s.bundle(input...), adopt.Options{Settle: time.Nanosecond})
			if err == nil {
				t.Fatal("the run was not killed")
			}
			s.finds(report.Findings, diag.Warning, "signal-stands")
			proxy.Set(nil)
			s.same("writes before the kill", len(s.audit.Writes()), n)

			s.succeed(defaults, input...)
			s.same("writes after it", len(s.audit.Writes()), writes-n)
			check()
		})
	}
}

func TestFaultyNetwork(t *testing.T) {
	s := newScene(t)
	input, check := fullAdoption(s)
	proxy := s.access.Proxy(t, nil)
	s.access = proxy.Access
	s.access.Config.Timeout = time.Second

	// A failed look-up is not "absent".
	proxy.Set(func(r *http.Request) testenv.Fault {
		if strings.HasPrefix(r.URL.Path, "/apis/operator.openshift.io") {
			return testenv.ServerError
		}
		return testenv.NoFault
	})
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if report, err := adopt.Run(ctx, proxy.Config, s.bundle(input...), defaults); report != nil || err == nil {
		t.Errorf("got %+v and %v, want only an error", report, err)
	}
	s.wrote()

	// Fewer than a fifth fail, since one try of a write takes up to four requests.
	stalled, faults := false, testenv.EveryNth(6, testenv.TooManyRequests, testenv.CutAfter, testenv.ServerError, testenv.Cut)
	proxy.Set(func(r *http.Request) testenv.Fault {
		if testenv.IsWrite(r) && !stalled {
			stalled = true
			return testenv.Stall
		}
		return faults(r)
	})
	s.succeed(defaults, input...)
	check()
}

func TestTwoAdoptersAtOnce(t *testing.T) {
	for _, managers := range [][2]string{{"one", "two"}, {"same", "same"}} {
		t.Run(managers[0]+" and "+managers[1], func(t *testing.T) {
			s := newScene(t)
			crds := []object{newCRD(t, clusters, "v1"), newCRD(t, machines, "v1")}
			operator := s.operator(standin.Releasing, crds...)
			// Neither signals until both have seen the empty list.
			var planned, running sync.WaitGroup
			planned.Add(2)
			errs := make([]error, 2)
			for i, manager := range managers {
				bundle, arrive := s.bundle(crds[i]), sync.OnceFunc(planned.Done)
				running.Go(func() {
					defer arrive()
					_, errs[i] = adopt.Run(t.Context(), s.access.Config, bundle, adopt.Options{
						Manager: manager, Settle: time.Nanosecond,
						Progress: func(step string) {
							if strings.HasPrefix(step, "adding to") {
								arrive()
								planned.Wait()
							}
						},
					})
				})
			}
			running.Wait()
			if err := errors.Join(errs...); err != nil {
				t.Fatal(err)
			}
			s.same("list", slices.Sorted(slices.Values(operator.Unmanaged())), []string{clusters, machines})
		})
	}
}

func TestCRDThatAppearsAfterThePlanIsNotOverwritten(t *testing.T) {
	for rule, competitor := range map[string]string{
		"other-adopter": `{adopt.purser.dev/format: "1", adopt.purser.dev/adopter: competitor}`,
		"ccapio-owned":  `{capi-operator.openshift.io/revision: "1"}`,
	} {
		t.Run(rule, func(t *testing.T) {
			s := newScene(t)
			overtake := func(step string) {
				if strings.HasPrefix(step, "applying") {
					standin.Install(t, s.cluster, "competitor", with(t, newCRD(t, machines, "v1"), competitor, "metadata", "annotations"))
				}
			}
			s.finds(s.refuse(adopt.Options{Progress: overtake}, newCRD(t, machines, "v1:a")).Findings, diag.Error, rule, machines)
		})
	}
}

func TestReportMatchesTheAuditLog(t *testing.T) {
	const writes = 5
	for _, failure := range testenv.WriteFailures {
		for n := 1; n <= writes; n++ {
			t.Run(fmt.Sprint(failure.Name, " at write ", n), func(t *testing.T) {
				s := newScene(t)
				input, _ := fullAdoption(s)
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				proxy := s.access.Proxy(t, failure.Faults(n, interrupt))
				report, _ := adopt.Run(ctx, proxy.Config, s.bundle(input...), adopt.Options{Settle: time.Nanosecond})
				proxy.Set(nil)
				var written, unconfirmed []string
				steps := slices.Concat(report.CRDs, report.Webhooks, []adopt.Step{
					{Name: "cluster", Written: len(report.Signal) > 0, Unconfirmed: len(report.SignalUnconfirmed) > 0},
				})
				for _, step := range steps {
					if step.Unconfirmed {
						unconfirmed = append(unconfirmed, step.Name)
					} else if step.Written || step.ManagedFieldsOnly {
						written = append(written, step.Name)
					}
					if step.Name == boats && !step.Unconfirmed && step.Written != (s.live(boats).GetAnnotations()["adopt.purser.dev/adopter"] != "") {
						t.Errorf("the live CRD contradicts %+v", step)
					}
				}
				failure.Check(t, s.audit, written, unconfirmed)
			})
		}
	}
}
