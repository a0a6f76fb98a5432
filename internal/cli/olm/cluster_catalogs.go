package olm

import (
	"bytes"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/forecast"
)

// clusterCatalogFlags say where the content of a cluster's catalogs comes from.
type clusterCatalogFlags struct {
	sources           sourceFlags
	today, next       []string
	pull, pullBundles bool

	// A CatalogSource and a ClusterCatalog often have the same content.
	opened, pulled map[string]*forecast.Source
}

func (f *clusterCatalogFlags) add(cmd *cobra.Command) {
	f.sources.Add(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.today, "catalog", nil,
		"the content of a CatalogSource or ClusterCatalog, as `[NAMESPACE/]NAME=SOURCE` (repeatable)")
	flags.StringArrayVar(&f.next, "next-catalog", nil, "the content that it is to get, as `[NAMESPACE/]NAME=SOURCE` (repeatable)")
	flags.BoolVar(&f.pull, "pull", false, "pull the other catalogs from the images that the live cluster names, through its mirrors")
	flags.BoolVar(&f.pullBundles, "pull-bundles", false,
		"pull the bundles on the operators' paths whose manifests are not in the catalog")
}

// load fills in the catalogs of opts.
func (f *clusterCatalogFlags) load(cmd *cobra.Command, state *cluster.State, opts *forecast.Options) (err error) {
	f.opened, f.pulled = map[string]*forecast.Source{}, map[string]*forecast.Source{}
	today, err := matchCatalogs("--catalog", f.today, state, opts.Global())
	if err != nil {
		return err
	}
	next, err := matchCatalogs("--next-catalog", f.next, state, opts.Global())
	if err != nil {
		return err
	}
	if f.pullBundles {
		opts.Images.Open = f.sources.pullBundle
	}
	if f.pull || f.pullBundles {
		if err := f.useMirrors(state); err != nil {
			return err
		}
	}
	if opts.Catalogs, err = f.open(today); err != nil {
		return err
	}
	if opts.Next, err = f.open(next); err != nil || !f.pull {
		return err
	}
	opts.Unpulled = map[forecast.CatalogID]error{}
	for _, wanted := range forecast.ToPull(state, opts.Global(), opts.Catalogs) {
		if source, err := f.pullFirst(cmd, wanted.Images); err != nil {
			opts.Unpulled[wanted.ID] = err
		} else {
			opts.Catalogs[wanted.ID] = source
		}
	}
	return cmd.Context().Err()
}

// namedCatalog is one catalog of the cluster, and the SOURCE given for it.
type namedCatalog struct {
	id     forecast.CatalogID
	source string
}

func matchCatalogs(flag string, values []string, state *cluster.State, global string) ([]namedCatalog, error) {
	var named []namedCatalog
	given := map[forecast.CatalogID]string{}
	for _, value := range values {
		name, source, _ := strings.Cut(value, "=")
		if name == "" || source == "" || strings.Count(name, "/") > 1 || strings.Trim(name, "/") != name {
			return nil, command.Usagef("%s: %q is not of the form [NAMESPACE/]NAME=SOURCE", flag, value)
		}
		ids, err := forecast.Match(state, global, name)
		if err != nil {
			return nil, command.Usagef("%s: %w", flag, err)
		}
		for _, id := range ids {
			if earlier, twice := given[id]; twice && earlier != source {
				return nil, command.Usagef("%s: catalog %s is given as both %s and %s", flag, id, earlier, source)
			}
			given[id] = source
			named = append(named, namedCatalog{id, source})
		}
	}
	return named, nil
}

func (f *clusterCatalogFlags) open(named []namedCatalog) (forecast.Catalogs, error) {
	catalogs := forecast.Catalogs{}
	for _, n := range named {
		if f.opened[n.source] == nil {
			src, err := f.sources.openCatalog(n.source)
			if err != nil {
				return nil, err
			}
			c, err := catalog.Load(src.FS)
			if err != nil {
				return nil, unreadableSource(n.source, err)
			}
			f.opened[n.source] = forecast.NewSource(c, src.FS)
		}
		catalogs[n.id] = f.opened[n.source]
	}
	return catalogs, nil
}

func (f *clusterCatalogFlags) useMirrors(state *cluster.State) error {
	var all []image.Mirror
	for _, set := range state.MirrorSets {
		mirrors, err := image.ReadMirrors(set.ID.String(), bytes.NewReader(set.JSON()))
		if err != nil {
			return err
		}
		all = append(all, mirrors...)
	}
	return f.sources.UseMirrors(all)
}

// pullFirst returns the first of the images that can be pulled and read. A name from a cluster is never a local path.
func (f *clusterCatalogFlags) pullFirst(cmd *cobra.Command, refs []string) (_ *forecast.Source, err error) {
	for _, ref := range refs {
		if f.pulled[ref] != nil {
			return f.pulled[ref], nil
		}
		var img *image.Image
		if img, err = f.sources.Pull(cmd.Context(), ref, image.Catalog); err != nil {
			continue
		}
		var c *catalog.Catalog
		if c, err = catalog.Load(img.FS); err == nil {
			f.pulled[ref] = forecast.NewSource(c, img.FS)
			return f.pulled[ref], nil
		}
	}
	return nil, err
}
