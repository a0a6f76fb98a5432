package catalog_test

import (
	"math/rand/v2"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
)

func TestEndsAreThoseOfResolve(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 18))
		generated, versions := catalogtest.Random(r, seed%3 == 0)
		fsys := generated.FS("json")
		if next, err := catalogtest.Rerelease(t.Context(), fsys, versions[r.IntN(len(versions))], "1"); err == nil {
			fsys = next
		}
		c, err := catalog.Load(fsys)
		if err != nil {
			t.Fatal(err)
		}
		pkg := c.Packages[0]
		for _, req := range []catalog.Request{{}, {OLM: catalog.OLMv1}, {OLM: catalog.OLMv1, ReleaseSupport: true}} {
			req.Package, req.Channels = pkg.Name, []string{pkg.DefaultChannel}
			ends, err := pkg.Ends(req, pkg.Bundles...)
			if err != nil {
				t.Fatal(err)
			}
			for i, want := range pkg.Bundles {
				req.Installed = want
				res, err := catalog.Resolve(req, catalog.Source{Catalog: c})
				if err == nil && res.Blocked != nil {
					continue // a loop has no one end
				}
				if err == nil && len(res.Path) > 0 {
					want = res.Path[len(res.Path)-1]
				}
				if ends[i] != want {
					t.Errorf("seed %d, %s: %s ends on %s, and not on %s", seed, req.OLM, req.Installed.Name, ends[i].Name, want.Name)
				}
			}
		}
	}
}
