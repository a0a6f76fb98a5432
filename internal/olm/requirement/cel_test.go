package requirement

import (
	"strings"
	"testing"
)

func TestCELMistakesThatNeedNoParser(t *testing.T) {
	for rule, want := range map[string]string{
		`properties.exists(p, p.type == "certified" && p.value in [true])`: "",
		`a == ")" || b == '\'(' || c == "https://example.com"`:             "",
		`a.matches(r"\") && b == """ "( """ // it's (fine`:                 "",
		"{'a': 1}.a == 1 // first\n&& true":                                "",

		" // nothing":               "is empty",
		`properties.exists(p, true`: "unmatched '('",
		`a[0) == 1`:                 "unmatched ')'",
		`a == "b`:                   "does not end",
		`a == `:                     "ends with an operator",
	} {
		if err := checkCEL(rule); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rule, err, want)
		}
	}
}
