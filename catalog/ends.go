package catalog

import "slices"

// Ends returns the bundle on which each of installed ends after all the upgrades that [Resolve] gives it for
// req, whose Package and Installed are ignored. One whose next upgrade would fail ends there. It takes time close
// to linear, where resolving each would not. The error is that of [Request.Validate].
func (p *Package) Ends(req Request, installed ...*Bundle) ([]*Bundle, error) {
	if p == nil {
		return slices.Clone(installed), nil
	}
	req.Package, req.Installed = p.Name, nil
	f, err := req.filter()
	if err != nil {
		return nil, err
	}
	r := resolver{req: req, offers: []offer{newOffer(req, f, Source{}, p)}}
	known := map[*Bundle]*Bundle{}
	ends := make([]*Bundle, len(installed))
	for i, at := range installed {
		var path []*Bundle
		for at != nil && known[at] == nil {
			known[at], path = at, append(path, at) // so that a loop ends too
			if won, failure := r.step(at); failure == nil && won.bundle.Name != at.Name {
				at = won.bundle
			}
		}
		ends[i] = known[at]
		for _, b := range path {
			known[b] = ends[i]
		}
	}
	return ends, nil
}
