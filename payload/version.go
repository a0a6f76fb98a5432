package payload

import (
	"cmp"

	"github.com/purser/purser/internal/cvo"
)

// useVersion settles whose rules apply. It must run before any template does.
func (p *Payload) useVersion(given string) error {
	p.ReleaseVersion = cmp.Or(given, p.Version)
	p.cvo = cvo.Of(p.ReleaseVersion)
	if given == "" {
		return nil
	}
	p.major = &p.cvo.Major
	_, err := cvo.Parse(given)
	return err
}
