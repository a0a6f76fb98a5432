package document

import (
	"io"
	"sync"

	"github.com/purser/purser/diag"
)

// The limits on a whole input. The first holds for every input, and the others for one that is kept in memory.
const (
	maxAliased = 16 << 20
	// MaxInputSize is in bytes.
	MaxInputSize      = 256 << 20
	maxInputEntries   = 8_000_000
	maxInputDocuments = 100_000
)

// Budget counts across the files of one input, such as a payload. The zero value is ready, and
// is safe for concurrent use. A file that is read without one is an input by itself.
type Budget struct {
	mu            sync.Mutex
	held, aliased extent
	documents     int
	err           error
}

// Count returns r for [Split] or [NewReader], which then count what they read against b. A nil b counts nothing.
func (b *Budget) Count(r io.Reader) io.Reader {
	if b == nil {
		return r
	}
	return counted{r, b}
}

type counted struct {
	io.Reader
	budget *Budget
}

func budgetOf(r io.Reader) *Budget {
	if r, ok := r.(counted); ok {
		return r.budget
	}
	return &Budget{}
}

// Err says which limit the input has passed, if any. It is a [*diag.PosError].
func (b *Budget) Err() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err
}

// spend counts what a document's aliases add and, if it is to be kept, the document itself.
func (b *Budget) spend(at diag.Pos, aliased, kept extent) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.aliased.add(aliased)
	b.held.bytes += kept.bytes
	b.held.entries += kept.entries
	b.documents += min(kept.bytes, 1)
	switch {
	case b.err != nil:
	case b.aliased.bytes > maxAliased || b.aliased.entries > MaxEntries:
		b.err = diag.Errorf(at, "with its aliases expanded, the input grows by more than the limit of %d MiB or %d million fields and list items",
			maxAliased>>20, MaxEntries/1_000_000)
	case b.held.bytes > MaxInputSize:
		b.err = diag.Errorf(at, "the input as a whole is larger than the limit of %d MiB", MaxInputSize>>20)
	case b.held.entries > maxInputEntries:
		b.err = diag.Errorf(at, "the input as a whole has more than the limit of %d million fields and list items", maxInputEntries/1_000_000)
	case b.documents > maxInputDocuments:
		b.err = diag.Errorf(at, "the input as a whole has more than the limit of %d documents", maxInputDocuments)
	}
	return b.err
}
