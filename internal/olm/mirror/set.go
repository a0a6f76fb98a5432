package mirror

import (
	"iter"
	"math/bits"
	"slices"
)

// set holds nodes of one graph. All sets of a graph have the same length.
type set []uint64

func newSet(size int) set { return make(set, (size+63)/64) }

func (s set) has(n int) bool { return s[n/64]&(1<<(n%64)) != 0 }
func (s set) add(n int)      { s[n/64] |= 1 << (n % 64) }
func (s set) remove(n int)   { s[n/64] &^= 1 << (n % 64) }

// addRange adds the nodes from start up to, and not including, end.
func (s set) addRange(start, end int) {
	for n := start; n < end; {
		if n%64 == 0 && n+64 <= end {
			s[n/64], n = ^uint64(0), n+64
		} else {
			s.add(n)
			n++
		}
	}
}

func (s set) combine(other set, op func(a, b uint64) uint64) set {
	result := make(set, len(s))
	for i := range s {
		result[i] = op(s[i], other[i])
	}
	return result
}

func (s set) or(other set) set  { return s.combine(other, func(a, b uint64) uint64 { return a | b }) }
func (s set) and(other set) set { return s.combine(other, func(a, b uint64) uint64 { return a & b }) }
func (s set) without(other set) set {
	return s.combine(other, func(a, b uint64) uint64 { return a &^ b })
}

func (s set) within(other set) bool {
	for i := range s {
		if s[i]&^other[i] != 0 {
			return false
		}
	}
	return true
}

func (s set) meets(other set) bool {
	for i := range s {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

func (s set) empty() bool {
	return !slices.ContainsFunc(s, func(word uint64) bool { return word != 0 })
}

func (s set) size() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// all yields the nodes in ascending order.
func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
