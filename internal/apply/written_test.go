package apply_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/testenv"
)

// atFirstWrite makes the fixture's first write meet a fault, just after action.
func (f *fixture) atFirstWrite(fault testenv.Fault, action func()) {
	failure := testenv.WriteFailure{At: fault, Interrupt: true}
	f.access = f.access.Proxy(f, failure.Faults(1, action)).Access
}

func TestAnotherManagersWriteIsNotReportedAsOurs(t *testing.T) {
	blue := strings.Replace(configMap, "red", "blue", 1)
	t.Run("create", func(t *testing.T) {
		f := newFixture(t)
		f.atFirstWrite(testenv.Cut, func() { f.create("rival", configMap) })
		f.wantNotWritten(f.apply(f.objects(configMap)...))
	})
	t.Run("change", func(t *testing.T) {
		f := newFixture(t)
		f.apply(f.objects(configMap)...)
		f.atFirstWrite(testenv.Cut, func() {
			f.patch("rival", configMap, `[{"op":"replace","path":"/data/colour","value":"blue"}]`)
		})
		f.wantNotWritten(f.apply(f.objects(blue)...))
	})
	t.Run("delete", func(t *testing.T) {
		f := newFixture(t)
		f.create("rival", configMap)
		f.atFirstWrite(testenv.NoFault, func() { f.cluster.Remove(t, "v1", "ConfigMap", f.name, "settings") })
		f.wantNotWritten(f.apply(apply.Object{Desired: f.parse(configMap), Delete: true}))
	})
}

func (f *fixture) wantNotWritten(results apply.Results) {
	f.Helper()
	if r := results[0]; r.Action != apply.Unchanged || r.Written || r.Unconfirmed {
		f.Errorf("got %+v", r)
	}
}

func TestInterruptedWriteWithNoResponseIsReadBack(t *testing.T) {
	for name, c := range map[string]struct {
		manifest string
		want     apply.Action
		fields   []string
	}{
		"new value":     {strings.Replace(configMap, "red", "blue", 1), apply.Changed, []string{"data.colour"}},
		"dropped field": {strings.Replace(configMap, ", data: {colour: red}", "", 1), apply.Changed, []string{"data"}},
		"only a name":   {namespace, apply.Created, nil},
		"deletion":      {configMap, apply.Deleted, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.apply(f.objects(configMap)...)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			f.atFirstWrite(testenv.CutAfter, interrupt)
			r := f.engine(apply.Options{}).Sync(ctx, apply.Object{Desired: f.parse(c.manifest), Delete: c.want == apply.Deleted})
			if r.Action != c.want || !r.Written || !slices.Equal(r.Fields, c.fields) {
				t.Errorf("got %+v", r)
			}
		})
	}
}

func TestWriteThatOutlastsTheGracePeriodIsUnconfirmed(t *testing.T) {
	f := newFixture(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f.atFirstWrite(testenv.Stall, interrupt)
	if r := f.engine(apply.Options{}).Sync(ctx, f.objects(configMap)[0]); r.Action != apply.Failed || !r.Unconfirmed {
		t.Errorf("got %+v", r)
	}
}

func TestLaterTrySettlesAnUnconfirmedWrite(t *testing.T) {
	for fault, taken := range map[testenv.Fault]bool{testenv.CutAfter: true, testenv.Cut: false} {
		t.Run(fmt.Sprint("taken ", taken), func(t *testing.T) {
			f := newFixture(t)
			proxy := f.access.Proxy(t, testenv.WriteFailure{At: fault, Reads: testenv.Forbidden}.Faults(1, nil))
			f.access = proxy.Access
			engine, object := f.engine(apply.Options{}), f.objects(configMap)[0]
			first := engine.Sync(t.Context(), object)
			proxy.Set(nil)
			if !taken {
				f.create("rival", configMap)
			}
			r := engine.Sync(t.Context(), object).After(first)
			if !first.Unconfirmed || r.Unconfirmed || r.Written != taken || (r.Action == apply.Created) != taken {
				t.Errorf("got %+v, then %+v", first, r)
			}
		})
	}
}
