package apply_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/testenv"
)

func TestTransientFaultsAreRetried(t *testing.T) {
	f := newFixture(t)
	proxy := f.access.Proxy(t, testenv.EveryNth(4, testenv.TooManyRequests, testenv.ServerError, testenv.Cut, testenv.CutAfter, testenv.Stall))
	f.access = proxy.Access
	f.access.Config.Timeout = time.Second
	f.wantActions(f.apply(f.objects(widget, widgetCRD, namespace, deployment, configMap)...),
		apply.Created, apply.Created, apply.Created, apply.Created, apply.Created)
	if proxy.Spoilt() < 5 {
		t.Errorf("only %d faults were injected", proxy.Spoilt())
	}
}

func TestWriteWhoseAnswerIsLostIsMadeOnceAndReported(t *testing.T) {
	f := newFixture(t)
	f.access = f.access.Proxy(t, func(r *http.Request) testenv.Fault {
		if testenv.IsWrite(r) {
			return testenv.CutAfter
		}
		return testenv.NoFault
	}).Access
	f.wantActions(f.apply(f.objects(configMap)...), apply.Created)
	f.wantRequests(1, 1)
}

func TestFailedReadIsNotAbsence(t *testing.T) {
	f := newFixture(t)
	f.access = f.cluster.User(t, f.name+"-powerless")
	live, err := f.engine(apply.Options{}).Get(f.Context(), apply.RefOf(f.parse(configMap)))
	if live != nil || err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("Get = %v, %v", live, err)
	}
}

func TestPingGivesUpButAwaitServerWaits(t *testing.T) {
	f := newFixture(t)
	proxy := f.access.Proxy(t, testenv.EveryNth(1, testenv.Cut, testenv.ServerError))
	f.access = proxy.Access
	engine := f.engine(apply.Options{})
	if _, ok := errors.AsType[*apply.UnreachableError](engine.Ping(f.Context())); !ok {
		t.Error("Ping reached a server that does not answer")
	}
	pauses := 0
	err := engine.AwaitServer(f.within(time.Minute), func(error) {
		if pauses++; pauses == 9 {
			proxy.Set(nil)
		}
	})
	if err != nil || pauses < 9 {
		t.Errorf("AwaitServer = %v after %d pauses", err, pauses)
	}
}
