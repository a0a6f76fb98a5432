package testenv

import (
	"net/http"
	"slices"
	"testing"
)

// WriteFailure is a way in which a run goes wrong at one of its writes.
type WriteFailure struct {
	Name string
	// At is the fault of that write. Writes and Reads are those of all the requests after it.
	At, Writes, Reads Fault
	// Interrupt stops the client while that write is in flight.
	Interrupt bool
}

// WriteFailures are the failures after which a report must still match the audit log.
var WriteFailures = []WriteFailure{
	{Name: "refused", At: Forbidden},
	{Name: "response lost", At: CutAfter, Writes: Forbidden},
	{Name: "interrupted", Interrupt: true},
	{Name: "interrupted and response lost", At: CutAfter, Interrupt: true},
	{Name: "interrupted and request lost", At: Cut, Interrupt: true},
	{Name: "access lost", At: CutAfter, Writes: Forbidden, Reads: Forbidden},
}

// Faults returns those that make the nth write fail, counting from 1.
func (f WriteFailure) Faults(n int, interrupt func()) Faults {
	return func(r *http.Request) Fault {
		switch {
		case n == 0 && IsWrite(r):
			return f.Writes
		case n == 0:
			return f.Reads
		case !IsWrite(r):
			return NoFault
		}
		n--
		if n > 0 {
			return NoFault
		}
		if f.Interrupt {
			interrupt()
		}
		return f.At
	}
}

// Check compares the names that a report gives as written with the audit log.
// The report may leave a write unconfirmed only if it could not read the object back.
func (f WriteFailure) Check(t testing.TB, audit *Audit, written, unconfirmed []string) {
	t.Helper()
	if f.Reads == NoFault && len(unconfirmed) > 0 {
		t.Errorf("the report leaves %v unconfirmed", unconfirmed)
	}
	var logged []string
	for _, w := range audit.Writes() {
		if !slices.Contains(unconfirmed, w.Name) {
			logged = append(logged, w.Name)
		}
	}
	slices.Sort(logged)
	if !slices.Equal(slices.Compact(logged), slices.Sorted(slices.Values(written))) {
		t.Errorf("the report has %v as written and %v as unconfirmed, but the server took %v", written, unconfirmed, audit.Writes())
	}
}
