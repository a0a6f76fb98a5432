package report

import (
	"errors"
	"fmt"
	"testing"
)

func TestOnlyOurLineBreaksStartALineOfAnError(t *testing.T) {
	named := errors.New("no channel a\n::error::b")
	nested := errors.Join(fmt.Errorf("x\ny.yaml: %w", named), errors.Join(named, errors.New("last\n")))
	got := CleanError(fmt.Errorf("%s cannot be read:\n%w", "c\nd", nested))
	want := `c\nd cannot be read:
x\ny.yaml: no channel a\n::error::b
no channel a\n::error::b
last\n`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
