package rule

// Groups collects values by a key, so that one finding can speak for all that share it. The zero value is empty.
type Groups[K comparable, V any] struct {
	Keys   []K // in the order of their first use
	Values map[K][]V
}

// Add appends value to the group of key.
func (g *Groups[K, V]) Add(key K, value V) {
	if g.Values == nil {
		g.Values = map[K][]V{}
	}
	if g.Values[key] == nil {
		g.Keys = append(g.Keys, key)
	}
	g.Values[key] = append(g.Values[key], value)
}
