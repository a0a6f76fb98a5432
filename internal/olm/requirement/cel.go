package requirement

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// celOpaque matches the comments and string literals of CEL, in which any character may stand.
var celOpaque = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`//[^\n]*` +
		`|\b[bB]?[rR](?:"""(?s:.*?)"""|'''(?s:.*?)'''|"[^"\n]*"|'[^'\n]*')` +
		`|"""(?s:\\.|[^\\])*?"""|'''(?s:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
})

// checkCEL finds the mistakes in a rule that show without a parser. A rule that passes may still not compile.
func checkCEL(rule string) error {
	code := strings.TrimSpace(celOpaque().ReplaceAllStringFunc(rule, func(text string) string {
		if strings.HasPrefix(text, "//") {
			return ""
		}
		return "_"
	}))
	if code == "" {
		return errors.New("the CEL rule is empty")
	}
	var open []int
	for _, c := range code {
		opens, closes := strings.IndexRune("([{", c), strings.IndexRune(")]}", c)
		switch {
		case c == '"' || c == '\'':
			return errors.New("the CEL rule has a string that does not end")
		case opens >= 0:
			open = append(open, opens)
		case closes >= 0 && (len(open) == 0 || open[len(open)-1] != closes):
			return fmt.Errorf("the CEL rule has an unmatched %q", c)
		case closes >= 0:
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the CEL rule has an unmatched %q", "([{"[open[len(open)-1]])
	}
	if strings.ContainsAny(code[len(code)-1:], "&|=<>!+-*/%?:,.") {
		return errors.New("the CEL rule ends with an operator")
	}
	return nil
}
