package catalog

import "slices"

// NewestFirst returns the channel's entries by descending version and release,
// so that a re-release comes before its original. This is the order for any
// list that OLMv0 shows; its upgrades follow the [Graph] alone.
func (c *Channel) NewestFirst() []*Entry {
	entries := c.Ascending()
	slices.Reverse(entries)
	return entries
}

// Replacement returns the entry that replaces or skips the named bundle, or nil.
// Where several do, it is the one with the highest version and release.
func (c *Channel) Replacement(bundle string) *Entry {
	return firstWhere(c.NewestFirst(), func(e *Entry) bool { return e.names(bundle) })
}
