package request

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/release"
)

// InstalledBundle makes a bundle of its name and a version such as 1.2.3 or 1.2.3+2.
//
// A bundle with a release field must carry it in its name. So the name tells that field
// from build metadata, and gives the release that a status leaves out with the gate off.
func InstalledBundle(pkg, name, version string) (*catalog.Bundle, error) {
	v, err := release.ParseVersion(version)
	if err != nil {
		return nil, err
	}
	if suffix, ok := strings.CutPrefix(name, pkg+"-v"+v.Base().String()+"-"); ok {
		if r, err := release.Parse(suffix); err == nil {
			v = v.Base().WithRelease(r)
		}
	}
	return &catalog.Bundle{Package: pkg, Name: name, Version: v}, nil
}

// FindInstalled returns the named bundle from the source of highest priority that has it. If none does,
// it guesses the version from the name, and fails if it cannot. The bundle is nil if no source has
// the package, which the resolver reports.
func FindInstalled(pkg, name string, sources []catalog.Source) (b *catalog.Bundle, guessed bool, err error) {
	sources = slices.Clone(sources)
	slices.SortStableFunc(sources, func(a, b catalog.Source) int { return cmp.Compare(b.Priority, a.Priority) })
	var names []string
	for _, s := range sources {
		p := s.Catalog.Package(pkg)
		if p == nil {
			continue
		}
		for _, b := range p.Bundles {
			if b.Name == name {
				return b, false, nil
			}
			names = append(names, b.Name)
		}
	}
	if len(names) == 0 {
		return nil, false, nil
	}
	b, err = InstalledBundle(pkg, name, versionInName(pkg, name))
	if err != nil {
		return nil, false, suggest.Unknown("bundle", name, names)
	}
	return b, true, nil
}

// versionInName reads the conventional names of bundles, re-releases and freshmaker rebuilds.
func versionInName(pkg, name string) string {
	if version, ok := strings.CutPrefix(name, pkg+".v"); ok {
		return regexp.MustCompile(`-(0\.\d+\.p)$`).ReplaceAllString(version, "+$1")
	}
	if version, ok := strings.CutPrefix(name, pkg+"-v"); ok && strings.Count(version, "-") == 1 {
		return strings.Replace(version, "-", "+", 1)
	}
	return ""
}
