package project

import (
	"errors"
	"fmt"
	"strings"

	"github.com/purser/purser/internal/olm/fbc"
)

// Rewrite says that the bundles staged under From are published under To. Each is a registry, a
// namespace or a repository.
type Rewrite struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Rewrites are the rewrites of one target.
type Rewrites []Rewrite

// Published returns the reference that a catalog has for image. The longest From that matches counts.
func (rs Rewrites) Published(image string) string {
	published, longest := image, 0
	for _, r := range rs {
		if rest, ok := cutLocation(image, r.From); ok && len(r.From) > longest {
			published, longest = r.To+rest, len(r.From)
		}
	}
	return published
}

// Staged lists where a published image may be found before its release. Only a digest
// says that the content is the same, so a tag has no such locations.
func (rs Rewrites) Staged(image string) []string {
	var staged []string
	for _, r := range rs {
		if rest, ok := cutLocation(image, r.To); ok && strings.Contains(rest, "@") {
			staged = append(staged, r.From+rest)
		}
	}
	return staged
}

// cutLocation cuts a registry, a namespace or a repository from the start of image.
func cutLocation(image, location string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(image, location)
	if !ok || rest == "" {
		return rest, ok
	}
	isTag := rest[0] == ':' && !strings.Contains(rest, "/") // and not a port
	return rest, rest[0] == '/' || rest[0] == '@' || isTag
}

func (rs Rewrites) check(i int) error {
	r := rs[i]
	if r.From == "" || r.To == "" {
		return errors.New("an image rewrite needs both from and to")
	}
	for _, location := range []string{r.From, r.To} {
		if fbc.CheckImage(location+"/name") != nil {
			return fmt.Errorf("%q is not a registry, namespace or repository; it takes no tag, digest or wildcard", location)
		}
	}
	if strings.Contains(r.From, "/") && !strings.Contains(r.To, "/") {
		return fmt.Errorf("%q is only a registry; name the namespace or repository that stands for %q", r.To, r.From)
	}
	for j, other := range rs {
		if j < i && other.From == r.From {
			return fmt.Errorf("%q is rewritten twice", r.From)
		}
		if _, again := cutLocation(r.To, other.From); again {
			return fmt.Errorf("%q would be rewritten again, by the rule for %q", r.To, other.From)
		}
	}
	return nil
}
