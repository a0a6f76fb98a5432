package catalogtest

import (
	"math/rand/v2"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
)

// Preview is the one channel of [RandomChannels] that is a preview.
const Preview = "beta"

// RandomChannels is [Random] with four channels, whose heads are spread over the versions.
func RandomChannels(r *rand.Rand) *Catalog {
	pool := []string{"1.0.0-rc.1", "1.0.0", "1.0.1", "1.1.0", "1.2.0", "2.0.0", "2.1.0"}
	c := &Catalog{}
	for _, name := range []string{"main", "long-term", "rapid", Preview} {
		head := r.IntN(len(pool))
		members := slices.DeleteFunc(slices.Clone(pool[:head]), func(string) bool { return r.IntN(3) > 0 })
		c.Channels = append(c.Channels, Channel(name, randomEntries(r, append(members, pool[head]), pool)...))
	}
	for _, version := range pool {
		c.Bundles = append(c.Bundles, Bundle(version, ""))
		if r.IntN(8) == 0 {
			reference := fbc.Reference{Schema: fbc.SchemaBundle, Name: Name(version, "")}
			c.Deprecations = append(c.Deprecations, fbc.Deprecation{Reference: reference, Message: "old"})
		}
	}
	return c
}

// Follow returns the upgrades that the resolver gives an installed bundle in a channel.
func Follow(c *catalog.Catalog, olm catalog.OLM, channel string, installed *catalog.Bundle) []*catalog.Bundle {
	req := catalog.Request{OLM: olm, Package: Package, Channels: []string{channel}, Installed: installed}
	res, err := catalog.Resolve(req, catalog.Source{Catalog: c})
	if err != nil {
		return nil
	}
	return res.Path
}

// Gaps asks the resolver about every pair of channels. Each gap is under one OLM.
func Gaps(c *catalog.Catalog) []catalog.Gap {
	channels := slices.DeleteFunc(slices.Clone(c.Packages[0].Channels), func(ch *catalog.Channel) bool { return ch.Name == Preview })
	below := func(a, b *catalog.Channel) bool { return Head(a).Bundle.Version.Compare(Head(b).Bundle.Version) < 0 }
	var gaps []catalog.Gap
	for _, from := range channels {
		for _, to := range channels {
			between := func(ch *catalog.Channel) bool { return below(from, ch) && below(ch, to) }
			if !below(from, to) || slices.ContainsFunc(channels, between) {
				continue
			}
			for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
				if head := Head(from).Bundle; len(Follow(c, olm, to.Name, head)) == 0 {
					gaps = append(gaps, catalog.Gap{From: from, To: to, Head: head, Under: []catalog.OLM{olm}})
				}
			}
		}
	}
	return gaps
}
