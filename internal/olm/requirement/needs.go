package requirement

// Need is a requirement, and the bundles that have it and do not meet it themselves.
type Need[T any] struct {
	Requirement Requirement
	By          []T
	// Own is NotEvaluated if a CEL rule may let one of them meet it after all.
	Own Verdict
}

// Needs gathers the requirements of many bundles, so that each is judged once. The zero value is ready for use.
type Needs[T any] struct {
	List   []*Need[T] // in order of arrival
	byText map[string]*Need[T]
}

// Add records what b needs of other bundles.
func (n *Needs[T]) Add(item T, b *Bundle) {
	for _, r := range b.Requires {
		own := r.MetBy(b)
		if own == Met {
			continue
		}
		if n.byText == nil {
			n.byText = map[string]*Need[T]{}
		}
		text := r.String()
		if n.byText[text] == nil {
			n.byText[text] = &Need[T]{Requirement: r}
			n.List = append(n.List, n.byText[text])
		}
		need := n.byText[text]
		need.By, need.Own = append(need.By, item), max(need.Own, own)
	}
}
