package mirror

import (
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/lookup"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
)

// imagesOf returns the images of bundles, sorted. oc-mirror takes a bundle's own only if it is also a related one.
func (p *Plan) imagesOf(bundles []*catalog.Bundle) []string {
	var images []string
	for _, b := range bundles {
		for _, related := range p.contents[b].related {
			images = append(images, related.Value())
		}
		if p.predicted == nil {
			images = append(images, b.Image)
		}
	}
	slices.Sort(images)
	return slices.DeleteFunc(slices.Compact(images), func(image string) bool { return image == "" })
}

func withoutDigest(images []string) []string {
	return slices.DeleteFunc(slices.Clone(images), func(image string) bool { return strings.Contains(image, "@") })
}

// checkContent reports on what only the blobs of a package show: its images, and the metadata of its heads.
func (p *Plan) checkContent(pkg *catalog.Package) []diag.Finding {
	var found rule.Findings
	pos := pkg.Pos
	if p.predicted != nil {
		pos = p.predicted.packages[pkg.Name].Request.Pos
	}
	images := p.imagesOf(pkg.Bundles)
	if tagged := withoutDigest(images); len(tagged) > 0 {
		found.Add(imageByTag, pos, pkg.Name,
			fmt.Sprintf("package %q names %s by tag: %s", pkg.Name, phrase.Count(len(tagged), "image"), phrase.Few(tagged, 3)),
			"apply oc-mirror's itms-oc-mirror.yaml as well as idms-oc-mirror.yaml")
	}
	unlisted := slices.DeleteFunc(slices.Clone(pkg.Bundles), func(b *catalog.Bundle) bool {
		return b.Image == "" || slices.Contains(p.contents[b].related, unique.Make(b.Image))
	})
	if len(unlisted) > 0 {
		found.Add(imageNotCopied, pos, pkg.Name,
			"oc-mirror copies only relatedImages, and those lack the bundle image of "+phrase.Few(lookup.BundleNames(unlisted), 3),
			"list each bundle image under mirror.additionalImages").Severity = diag.Warning
	}
	broken := slices.DeleteFunc(images, func(image string) bool { return fbc.CheckImage(image) == nil })
	if len(broken) > 0 {
		f := found.Add(imageNotCopied, pos, pkg.Name+"/invalid",
			fmt.Sprintf("oc-mirror fails on the catalog, as package %q has a related image that is no registry reference: %s",
				pkg.Name, phrase.Few(phrase.Quoted(broken), 3)),
			"ask the catalog's publisher to correct it, or leave the bundle out")
		if p.predicted == nil {
			f.Severity = diag.Warning
		}
	}
	for _, c := range p.newHeads[pkg.Name] {
		if !p.contents[c.head].metadata {
			found.Add(headWithoutMetadata, pos, pkg.Name+"/"+c.channel,
				fmt.Sprintf("%s becomes the head of channel %q and has no CSV metadata, so the package server will not list the channel",
					c.head.Name, c.channel),
				"keep the channel up to "+c.was+", or write Subscriptions to it by hand")
		}
	}
	return found
}
