package lint

import "github.com/purser/purser/internal/document"

// The loader finds the problems of this rule.
var repeatedKey = checker[*pass]{Rule: document.RepeatedKey}
