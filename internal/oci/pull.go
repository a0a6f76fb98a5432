package oci

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

const (
	maxConfig = 8 << 20
	// maxRounds is how often the layers are read again for links that lead out of the unpacked directories.
	maxRounds = 8
)

func (c *Client) pull(ctx context.Context, ref name.Reference, accepted []Kind) (*Image, error) {
	top, err := c.manifest(ctx, ref)
	if err != nil {
		return nil, err
	}
	manifest, err := c.platformManifest(ctx, ref.Context(), top)
	if err != nil {
		return nil, err
	}
	labels, err := c.labels(ctx, ref.Context(), manifest.Config)
	if err != nil {
		return nil, err
	}
	layout, err := layoutOf(labels, accepted)
	if err != nil {
		return nil, err
	}
	dirs := layout.dirs
	for range maxRounds {
		img := &Image{Kind: layout.kind, Labels: labels, Digest: top.Digest.String()}
		t := tree{dirs: dirs}
		img.layers, err = c.layers(ctx, ref.Context(), manifest.Layers, layout, dirs)
		if err == nil {
			img.FS, err = t.stack(img.layers, layout)
		}
		if err == nil && len(t.missing) == 0 {
			return img, nil
		}
		_ = img.Close()
		if err != nil {
			return nil, err
		}
		dirs = slices.Concat(dirs, shortList(t.missing))
	}
	return nil, contentErrorf("a chain of links crosses more than %d directories", maxRounds)
}

// shortList keeps the list of directories short, since every entry of every layer is compared with all of it.
func shortList(names []string) []string {
	if len(names) > 64 {
		return []string{"."}
	}
	return names
}

func (c *Client) manifest(ctx context.Context, ref name.Reference) (d *remote.Descriptor, err error) {
	err = c.retry(ctx, func() error {
		d, err = c.puller.Get(ctx, ref)
		return err
	})
	return d, err
}

func (c *Client) platformManifest(ctx context.Context, repo name.Repository, d *remote.Descriptor) (*v1.Manifest, error) {
	if d.MediaType.IsSchema1() {
		return nil, contentErrorf("the image has a schema 1 manifest, which is obsolete; push it again with a current tool")
	}
	if d.MediaType.IsIndex() {
		list, err := v1.ParseIndexManifest(bytes.NewReader(d.Manifest))
		if err != nil {
			return nil, contentErrorf("manifest list: %w", err)
		}
		digest, err := c.pickPlatform(list.Manifests)
		if err != nil {
			return nil, err
		}
		d, err = c.manifest(ctx, repo.Digest(digest.String()))
		if err != nil {
			return nil, err
		}
	}
	m, err := v1.ParseManifest(bytes.NewReader(d.Manifest))
	if err != nil || m.Config.Digest.Hex == "" {
		return nil, fmt.Errorf("the response, of type %q, is not an image manifest", d.MediaType)
	}
	return m, nil
}

func (c *Client) pickPlatform(list []v1.Descriptor) (v1.Hash, error) {
	digests := map[string]v1.Hash{}
	var platforms []string
	for _, d := range list {
		platform := "linux"
		if d.Platform != nil {
			platform = v1.Platform{OS: d.Platform.OS, Architecture: d.Platform.Architecture,
				Variant: d.Platform.Variant}.String()
		}
		// Attestations are listed as the platform unknown/unknown.
		if _, seen := digests[platform]; !seen && !within(platform, "unknown") {
			digests[platform] = d.Digest
			platforms = append(platforms, platform)
		}
	}
	if c.platform == nil {
		for _, wanted := range []string{"linux/" + runtime.GOARCH, "linux/amd64", "linux", "."} {
			if i := slices.IndexFunc(platforms, func(p string) bool { return within(p, wanted) }); i >= 0 {
				return digests[platforms[i]], nil
			}
		}
		return v1.Hash{}, contentErrorf("the manifest list contains no image")
	}
	if digest, ok := digests[c.opts.Platform]; ok {
		return digest, nil
	}
	matches := slices.DeleteFunc(slices.Clone(platforms), func(p string) bool { return !c.platform.MatchString(p) })
	if len(matches) != 1 {
		return v1.Hash{}, fmt.Errorf("the platform filter %q%s must match exactly one platform, but matches %d of: %s",
			c.opts.Platform, c.opts.Hints.For("Platform"), len(matches), strings.Join(platforms, ", "))
	}
	return digests[matches[0]], nil
}

// labels reads the image's configuration, which is cached as if it were a layer of one file.
func (c *Client) labels(ctx context.Context, repo name.Repository, d v1.Descriptor) (map[string]string, error) {
	if d.Size > maxConfig {
		return nil, contentErrorf("the image's configuration exceeds the limit of %d MiB", maxConfig>>20)
	}
	l, err := c.fetch(ctx, repo, d, nil, func(l *layer, blob *download, w io.Writer) error {
		n, err := io.Copy(w, blob)
		l.Entries = []entry{{Type: regular, Size: n}}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("configuration: %w", err)
	}
	defer func() { _ = l.close() }()
	config, err := v1.ParseConfigFile(io.NewSectionReader(l.data, 0, l.Entries[0].Size))
	if err != nil {
		return nil, contentErrorf("configuration: %w", err)
	}
	return config.Config.Labels, nil
}

// layers returns the needed layers, from the top down. The caller closes them, even after an error.
func (c *Client) layers(
	ctx context.Context, repo name.Repository, all []v1.Descriptor, layout layout, dirs []string,
) ([]*layer, error) {
	var (
		layers []*layer
		spent  usage
	)
	for i, d := range slices.Backward(all) {
		if !layout.needs(layers, dirs, d.Size) {
			break
		}
		which := fmt.Sprintf("layer %d of %d", i+1, len(all))
		fetch := func(allowance int64) (*layer, error) {
			return c.fetch(ctx, repo, d, dirs, func(l *layer, blob *download, w io.Writer) error {
				if c.opts.Progress != nil {
					blob.progress = c.opts.Progress(fmt.Sprintf("pulling %s, %s", repo, which), d.Size)
				}
				return l.unpackWithin(allowance, blob, dirs, spent, w)
			})
		}
		l, err := fetch(plausibleSize(d.Size))
		if errors.Is(err, errImplausible) {
			l, err = fetch(MaxBytes)
		}
		if err != nil {
			return layers, fmt.Errorf("%s: %w", which, err)
		}
		layers, spent = append(layers, l), spent.plus(l.Usage)
		if err := spent.check(which); err != nil {
			return layers, err
		}
	}
	return layers, nil
}
