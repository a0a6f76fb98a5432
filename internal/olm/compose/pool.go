package compose

import "github.com/purser/purser/catalog"

// Pool holds rendered bundles for a caller that looks images up many times. The zero value is empty.
type Pool struct{ bundles reusable }

// Add adds the bundles among blobs. Those added earlier are preferred.
func (p *Pool) Add(blobs []catalog.Blob) {
	p.Merge(&Pool{newReusable(blobs)})
}

// Merge adds the bundles of another pool, without reading them again.
func (p *Pool) Merge(other *Pool) {
	if p.bundles == nil {
		p.bundles = reusable{}
	}
	for key, found := range other.bundles {
		p.bundles[key] = append(p.bundles[key], found...)
	}
}

// Find returns a bundle that [Bundles.Reuse] would take for image and form. It may have another image of that digest.
func (p *Pool) Find(image string, form Form) (catalog.Blob, bool) {
	found, ok := p.bundles.find(image, form)
	return found.blob, ok
}
