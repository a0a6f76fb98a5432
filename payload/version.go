package payload

import (
	"cmp"
	"fmt"

	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/text/suggest"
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

func (p *Payload) unknownFeatureSet(name string) error {
	if p.cvo.Known() && cvo.IsFeatureSet(name) {
		return fmt.Errorf("the CVO of %s does not know the feature set %q", p.cvo, name)
	}
	return suggest.Unknown("feature set", name, p.names.FeatureSets)
}
