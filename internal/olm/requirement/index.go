package requirement

import (
	"iter"
	"slices"

	"github.com/purser/purser/internal/olm/fbc"
)

// Index finds the bundles that meet a requirement without testing them all. Each bundle is known by an item of the
// caller's. The zero value is empty and ready for use.
type Index[T any] struct {
	items   []T
	bundles []*Bundle
	offers  map[offer][]int // ascending
}

// offer is a package, an API or a label that a bundle has.
type offer struct {
	kind Kind
	name string
	api  fbc.GVK
}

// Add appends a candidate.
func (x *Index[T]) Add(item T, b *Bundle) {
	if x.offers == nil {
		x.offers = map[offer][]int{}
	}
	at := len(x.items)
	x.items, x.bundles = append(x.items, item), append(x.bundles, b)
	add := func(o offer) {
		if list := x.offers[o]; len(list) == 0 || list[len(list)-1] != at {
			x.offers[o] = append(list, at)
		}
	}
	add(offer{kind: Package, name: b.Package})
	for _, api := range b.APIs {
		add(offer{kind: API, api: api})
	}
	for _, l := range b.Labels {
		add(offer{kind: Label, name: l})
	}
}

// Candidates yields the items whose verdict is Met or NotEvaluated, in the order in which they were added.
func (x *Index[T]) Candidates(r Requirement) iter.Seq2[T, Verdict] {
	return func(yield func(T, Verdict) bool) {
		for i, verdict := range x.positions(r) {
			if !yield(x.items[i], verdict) {
				return
			}
		}
	}
}

func (x *Index[T]) positions(r Requirement) iter.Seq2[int, Verdict] {
	return func(yield func(int, Verdict) bool) {
		try := func(i int) bool {
			verdict := r.MetBy(x.bundles[i])
			return verdict == Unmet || yield(i, verdict)
		}
		if some, ok := x.narrow(r); ok {
			for _, i := range some {
				if !try(i) {
					return
				}
			}
			return
		}
		for i := range x.items {
			if !try(i) {
				return
			}
		}
	}
}

// BestFor is [Index.Best] for a bundle of the given package. The package's own bundles do not count, since OLMv0
// never selects two of them.
func (x *Index[T]) BestFor(pkg string, r Requirement) (item T, best Verdict) {
	for i, verdict := range x.positions(r) {
		if x.bundles[i].Package == pkg {
			continue
		}
		if verdict > best {
			item, best = x.items[i], verdict
		}
		if best == Met || r.Kind == CEL {
			break
		}
	}
	return item, best
}

// narrow returns the only candidates that can meet r, or false if any can.
func (x *Index[T]) narrow(r Requirement) ([]int, bool) {
	switch r.Kind {
	case Package:
		return x.offers[offer{kind: Package, name: r.Package}], true
	case API:
		return x.offers[offer{kind: API, api: r.API}], true
	case Label:
		return x.offers[offer{kind: Label, name: r.Label}], true
	case All:
		for _, part := range r.Parts {
			if some, ok := x.narrow(part); ok {
				return some, true
			}
		}
	case Any:
		var union []int
		for _, part := range r.Parts {
			some, ok := x.narrow(part)
			if !ok {
				return nil, false
			}
			union = append(union, some...)
		}
		slices.Sort(union)
		return slices.Compact(union), true
	case Not, CEL:
	}
	return nil, false
}
