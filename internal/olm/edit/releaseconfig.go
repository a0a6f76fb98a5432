package edit

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/release"
)

// ReleaseConfigName is the file in which the community and certified pipelines say where a bundle goes.
const ReleaseConfigName = "release-config.yaml"

// ReleaseConfig is such a file.
type ReleaseConfig struct {
	// Notes name the fields that have no effect.
	Notes []string

	items  []releaseItem
	locate fbc.Locator
}

type releaseItem struct {
	Template       string   `json:"template_name"`
	Channels       []string `json:"channels"`
	DefaultChannel string   `json:"defaultChannel"`
	Replaces       string   `json:"replaces"`
	Skips          []string `json:"skips"`
	SkipRange      string   `json:"skipRange"`
}

// overlaps reports whether two items are about one channel. Otherwise they may share a template, which is
// how each channel gets its own edges.
func (item releaseItem) overlaps(other releaseItem) bool {
	shared := func(channel string) bool { return slices.Contains(other.Channels, channel) }
	return item.Template == other.Template && slices.ContainsFunc(item.Channels, shared)
}

// FindReleaseConfig returns the path of a bundle's release-config.yaml, or "". It is in bundleDir, if
// that is given, or in a directory of operatorDir that is named after the image's tag or the version.
func FindReleaseConfig(operatorDir, bundleDir, image string, v release.Version) string {
	name, _, _ := strings.Cut(path.Base(image), "@")
	_, tag, _ := strings.Cut(name, ":")
	dirs := []string{bundleDir}
	version := strings.TrimSuffix(v.Base().String()+"-"+v.Release.String(), "-")
	for _, name := range []string{tag, v.String(), version, "v" + version} {
		if name != "" {
			dirs = append(dirs, filepath.Join(operatorDir, name))
		}
	}
	for _, dir := range dirs {
		file := filepath.Join(dir, ReleaseConfigName)
		if _, err := os.Stat(file); dir != "" && err == nil {
			return file
		}
	}
	return ""
}

// ReadReleaseConfig reads a release-config.yaml, and refuses what the pipeline would.
func ReadReleaseConfig(file string) (*ReleaseConfig, error) {
	doc, err := document.ReadOne(file)
	if err != nil {
		return nil, err
	}
	data, err := doc.JSON()
	if err != nil {
		return nil, err
	}
	spec, problems := fbc.DecodeAs[struct {
		Merge bool          `json:"merge"`
		Items []releaseItem `json:"catalog_templates"`
	}](data)
	c := &ReleaseConfig{items: spec.Items, locate: fbc.Locate(doc)}
	var errs []error
	for _, p := range problems {
		if pos := c.locate(p.Path...); p.Kind == fbc.Unknown && len(p.Path) > 1 {
			c.Notes = append(c.Notes, fmt.Sprintf("%s: %s", pos, p.Message))
		} else {
			errs = append(errs, diag.Errorf(pos, "%s; %s", p.Message, p.Remedy))
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	if len(c.items) == 0 {
		return nil, diag.Errorf(doc.Pos, "catalog_templates must list at least one template")
	}
	for i := range c.items {
		errs = append(errs, c.check(i))
	}
	return c, errors.Join(errs...)
}

func (c *ReleaseConfig) at(i int, field ...string) diag.Pos {
	return c.locate(under([]string{"catalog_templates", strconv.Itoa(i)}, field...)...)
}

func (c *ReleaseConfig) check(i int) error {
	item := c.items[i]
	switch {
	case item.Template == "" || len(item.Channels) == 0 || slices.Contains(item.Channels, ""):
		return diag.Errorf(c.at(i), "an item needs a template_name and at least one of channels")
	case slices.ContainsFunc(c.items[:i], item.overlaps):
		return diag.Errorf(c.at(i), "template %q is listed twice with the same channel", item.Template)
	case len(slices.Compact(slices.Sorted(slices.Values(item.Channels)))) < len(item.Channels):
		return diag.Errorf(c.at(i, "channels"), "a channel is listed twice")
	case item.DefaultChannel != "" && !slices.Contains(item.Channels, item.DefaultChannel):
		return diag.Errorf(c.at(i, "defaultChannel"), "defaultChannel %q is not one of channels", item.DefaultChannel)
	}
	return nil
}

// Place returns the targets that c names, each with its Placement. If they are all that a
// configuration maps, then complete is set, and c may name no other.
func (c *ReleaseConfig) Place(targets []Target, complete bool) ([]Target, error) {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = path.Base(t.Template)
	}
	var placed []Target
	position := map[int]int{} // in placed, by the index in targets
	for i, item := range c.items {
		at := slices.Index(names, item.Template)
		if at < 0 && complete {
			return nil, &diag.PosError{Pos: c.at(i, "template_name"), Err: suggest.Unknown("mapped template", item.Template, names)}
		}
		if at < 0 {
			continue
		}
		if slices.Contains(names[at+1:], item.Template) {
			return nil, diag.Errorf(c.at(i, "template_name"), "several templates are called %q; pass the one to edit", item.Template)
		}
		placement := compose.Placement{
			Channels: item.Channels, DefaultChannel: item.DefaultChannel, Literal: true,
			Replaces: item.Replaces, Skips: item.Skips, SkipRange: item.SkipRange,
		}
		if first, again := position[at]; again {
			placed[first].Placement.Others = append(placed[first].Placement.Others, placement)
			continue
		}
		t := targets[at]
		t.Placement = placement
		position[at], placed = len(placed), append(placed, t)
	}
	if len(placed) == 0 {
		return nil, diag.Errorf(c.locate(), "no template_name names %s", targets[0])
	}
	return placed, nil
}
