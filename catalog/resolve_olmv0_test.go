package catalog_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
)

func TestOLMv0Choice(t *testing.T) {
	const (
		channels   = "stable: 1.0.0; 1.1.0 replaces=1.0.0 / fast: 3.0.0 range=<3.0.0 / candidate: 2.0.0 range=<2.0.0"
		prohibited = "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0 range=<1.2.0 olm.deprecated"
	)
	for _, tc := range []struct {
		name, sketch, channel, installed, start string
		want                                    string // the path, or the failure
	}{
		{name: "no channel tries the default, then the others by name", sketch: channels, installed: "1.0.0", want: "1.1.0 2.0.0 3.0.0"},
		{name: "a channel is kept to", sketch: channels, channel: "stable", installed: "1.0.0", want: "1.1.0"},
		{name: "a starting CSV of any channel", sketch: channels, start: "2.0.0", want: "2.0.0 3.0.0"},
		{name: "any channel without a head fails", sketch: "stable: 1.0.0 / fast: 2.0.0; 3.0.0", want: "NoSingleHead"},
		{name: "an install passes over olm.deprecated", sketch: prohibited, want: "1.1.0"},
		{name: "an upgrade passes over olm.deprecated", sketch: prohibited, installed: "1.0.0", want: "1.1.0"},
		{name: "a starting CSV with olm.deprecated", sketch: prohibited, start: "1.2.0", want: "Deprecated"},
		{name: "nothing but olm.deprecated", sketch: "stable: 1.0.0 olm.deprecated", want: "Deprecated"},
		{name: "olm.deprecations changes nothing", sketch: "stable: 1.0.0; 1.1.0 replaces=1.0.0 deprecated", want: "1.1.0"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := catalogtest.Sketch(strings.Split(tc.sketch, " / ")...).Model()
			req := catalog.Request{Package: "demo", Channels: strings.Fields(tc.channel), Installed: c.Packages[0].Bundle("demo.v" + tc.installed)}
			if tc.start != "" {
				req.StartingBundle = "demo.v" + tc.start
			}
			var got []string
			res, err := catalog.Resolve(req, catalog.Source{Catalog: c})
			if failure := new(catalog.ResolveError); errors.As(err, &failure) {
				got = []string{string(failure.Failure)}
			} else {
				for _, b := range res.Path {
					got = append(got, b.Version.String())
				}
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
