// Package imageset reads the operators of oc-mirror's ImageSetConfiguration, and models what oc-mirror v2 makes of
// them. It keeps oc-mirror's mistakes on purpose; package mirror has the filter that avoids them.
//
// Start with [Read], take one entry with [Config.Pick], and give that to [Predict].
package imageset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
)

// Config is an ImageSetConfiguration.
type Config struct {
	Operators []*Operators
	// Problems are the reasons for which oc-mirror v2 refuses the file, whatever the catalogs hold.
	Problems []Problem
	Pos      diag.Pos
}

// Problem is something that oc-mirror refuses.
type Problem struct {
	Pos diag.Pos
	// Object names what it is about, in a way that survives edits.
	Object          string
	Message, Remedy string
	// Harmless says that the request still has one clear meaning.
	Harmless bool
}

// Operators is one entry of mirror.operators: what to take from one catalog.
type Operators struct {
	Catalog       string `json:"catalog"`
	TargetCatalog string `json:"targetCatalog"`
	TargetTag     string `json:"targetTag"`
	// Full takes every entry of a channel, and not only its head.
	Full bool `json:"full"`
	// Packages is empty for all of them.
	Packages []Package `json:"packages"`
	Pos      diag.Pos  `json:"-"`
}

// Package asks for a package.
type Package struct {
	Name           string `json:"name"`
	DefaultChannel string `json:"defaultChannel"`
	// Channels is empty for all of them.
	Channels []Channel `json:"channels"`
	Range
	Pos        diag.Pos `json:"-"`
	DefaultPos diag.Pos `json:"-"`
}

// Channel asks for a channel of a package.
type Channel struct {
	Name string `json:"name"`
	Range
	Pos diag.Pos `json:"-"`
}

// Err joins the problems that leave the meaning of the request in doubt.
func (c *Config) Err() error {
	var errs []error
	for _, p := range c.Problems {
		if !p.Harmless {
			errs = append(errs, diag.Errorf(p.Pos, "%s; %s", p.Message, p.Remedy))
		}
	}
	return errors.Join(errs...)
}

// ErrSeveral is wrapped by the error of [Config.Pick] if it needs a reference.
var ErrSeveral = errors.New("the configuration has several catalogs")

// Pick returns the entry whose catalog is ref. Where one catalog goes to several targets, ref names the target.
// An empty ref picks the only entry.
func (c *Config) Pick(ref string) (*Operators, error) {
	var names []string
	var matching []*Operators
	for _, o := range c.Operators {
		names = append(names, o.Catalog)
		if ref == "" || slices.Contains([]string{o.Catalog, o.TargetCatalog, o.target()}, ref) {
			matching = append(matching, o)
		}
	}
	switch {
	case len(c.Operators) == 0:
		return nil, diag.Errorf(c.Pos, "the configuration has no entry under mirror.operators")
	case len(matching) == 0:
		return nil, suggest.Unknown("catalog", ref, names)
	case len(matching) == 1:
		return matching[0], nil
	}
	names = nil
	for _, o := range matching {
		name := o.Catalog
		if slices.ContainsFunc(matching, func(other *Operators) bool { return other != o && other.Catalog == o.Catalog }) {
			name = o.target()
		}
		names = append(names, name)
	}
	return nil, fmt.Errorf("%w: %s", ErrSeveral, phrase.Few(names, 8))
}

// target is the catalog's reference with the target's path and tag in place of its own.
func (o *Operators) target() string {
	name, suffix := o.Catalog, ""
	last := strings.LastIndex(name, "/") + 1
	if i := strings.IndexAny(name[last:], ":@"); i >= 0 {
		name, suffix = name[:last+i], name[last+i:]
	}
	if o.TargetCatalog != "" {
		host, _, _ := strings.Cut(name, "/")
		name = host + "/" + o.TargetCatalog
	}
	if o.TargetTag != "" {
		suffix = ":" + o.TargetTag
	}
	return name + suffix
}

// MayHave reports whether the entry asks for the package, by name or by naming none.
func (o *Operators) MayHave(pkg string) bool {
	return len(o.Packages) == 0 || slices.ContainsFunc(o.Packages, func(p Package) bool { return p.Name == pkg })
}
