package mirror

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/request"
	"github.com/purser/purser/internal/olm/resolution"
)

// AddClusters adds the operators of each state. The states may be different clusters, or parts of one: a
// Subscription whose own state lacks its CSV takes it from another.
func (in *Installations) AddClusters(states ...*cluster.State) error {
	claimed := map[*cluster.CSV]bool{}
	for _, state := range states {
		for _, kind := range []cluster.Kind{cluster.Subscriptions, cluster.CSVs, cluster.Extensions} {
			if !state.Saved && !state.Knows(kind) {
				return fmt.Errorf("listing %s is forbidden, so what is installed is not known", kind)
			}
		}
		in.addSubscriptions(state, states, claimed)
		for _, ext := range state.Extensions {
			if err := in.addExtension(ext); err != nil {
				return fmt.Errorf("%s: %w", ext, err)
			}
		}
	}
	for _, state := range states {
		for _, csv := range state.CSVs {
			if !claimed[csv] {
				in.addCSV(csv, state)
			}
		}
	}
	return nil
}

func (in *Installations) addSubscriptions(state *cluster.State, all []*cluster.State, claimed map[*cluster.CSV]bool) {
	served := map[[2]string]bool{} // the CatalogSources that the source seems to stand for
	for _, sub := range state.Subscriptions {
		if in.source.Package(sub.Spec.Package) != nil {
			served[[2]string{sub.Spec.SourceNamespace, sub.Spec.Source}] = true
		}
	}
	namespaces := map[string]*resolution.Namespace{}
	for _, sub := range state.Subscriptions {
		name := state.InstalledCSV(sub)
		csv := state.CSV(sub.Namespace, name)
		for _, other := range all {
			csv = cmp.Or(csv, other.CSV(sub.Namespace, name))
		}
		claimed[csv] = true
		pkg := in.source.Package(sub.Spec.Package)
		if pkg == nil {
			in.foreign = append(in.foreign, foreign{sub.Spec.Package, sub.String(), sub.Location(),
				served[[2]string{sub.Spec.SourceNamespace, sub.Spec.Source}]})
			continue
		}
		in.addSubscription(sub, pkg, name, csv)
		if namespaces[sub.Namespace] == nil {
			namespaces[sub.Namespace] = &resolution.Namespace{Name: sub.Namespace}
		}
		ns := namespaces[sub.Namespace]
		ns.Subscriptions = append(ns.Subscriptions, resolution.Subscription{Name: sub.Name, Package: pkg.Name,
			Channel: sub.Spec.Channel, StartingCSV: sub.Spec.StartingCSV, Installed: name})
		if name != "" && ns.Operator(name) == nil {
			ns.Installed = append(ns.Installed, in.operator(pkg.Name, name, csv))
		}
	}
	for _, csv := range state.CSVs {
		leaving := csv.Status.Phase == cluster.PhaseReplacing || csv.Status.Phase == cluster.PhaseDeleting
		if ns := namespaces[csv.Namespace]; ns != nil && !leaving && ns.Operator(csv.Name) == nil {
			ns.Installed = append(ns.Installed, in.operator("", csv.Name, csv))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		in.namespaces = append(in.namespaces, *namespaces[name])
	}
}

func (in *Installations) addSubscription(sub *cluster.Subscription, pkg *catalog.Package, name string, csv *cluster.CSV) {
	i := &installed{pkg: pkg, owner: sub.String(), pos: sub.Location()}
	if sub.Spec.Channel != "" {
		i.channels = []string{sub.Spec.Channel}
	}
	// An InstallPlan that waits for approval installs the current CSV, whatever the catalog says by then.
	if next := pkg.Bundle(sub.Status.CurrentCSV); next != nil && next.Name != name {
		i.next = append(i.next, next)
	}
	if name == "" {
		i.request = &catalog.Request{OLM: catalog.OLMv0, Package: pkg.Name, Channels: i.channels, StartingBundle: sub.Spec.StartingCSV}
	}
	if name = cmp.Or(name, sub.Spec.StartingCSV); name != "" {
		i.bundle = in.operator(pkg.Name, name, csv).Bundle
	}
	in.add(i)
}

// operator returns an installed bundle with its properties: those of its CSV if that was read, and else the source's.
func (in *Installations) operator(pkg, name string, csv *cluster.CSV) *resolution.Operator {
	if csv == nil {
		return operatorOf(in.named(pkg, name))
	}
	b, properties, _ := csv.Bundle(pkg) // an annotation that does not parse leaves the name and the version
	if csv.Spec.Version == "" && pkg != "" {
		b = in.named(pkg, name)
	}
	return &resolution.Operator{Bundle: b, Properties: properties}
}

// addCSV adds a CSV that no Subscription names. It may be the one that a Subscription is just leaving.
func (in *Installations) addCSV(csv *cluster.CSV, state *cluster.State) {
	b := in.operator("", csv.Name, csv).Bundle
	found := []*catalog.Bundle{b}
	if b.Package == "" {
		found = in.byName(csv.Name)
	}
	if len(found) == 0 || in.source.Package(found[0].Package) == nil {
		if csv.Name != "packageserver" { // it is part of OLM, and comes from no catalog
			in.foreign = append(in.foreign, foreign{name: cmp.Or(b.Package, csv.Name), owner: csv.String(), pos: csv.Location()})
		}
		return
	}
	for _, match := range found {
		i := &installed{pkg: in.source.Package(match.Package), bundle: match, owner: csv.String(), pos: csv.Location()}
		for _, sub := range state.Subscriptions {
			if sub.Namespace == csv.Namespace && sub.Spec.Package == match.Package && sub.Spec.Channel != "" {
				i.channels = append(i.channels, sub.Spec.Channel)
			}
		}
		in.add(i)
	}
}

func (in *Installations) addExtension(ext *cluster.Extension) error {
	filter, status := ext.Spec.Source.Catalog, ext.Status.Install
	// These fields exist only under the gate.
	releases := filter != nil && filter.Release != nil || status != nil && status.Bundle.Release != nil
	req, err := request.FromExtension(ext.API(), request.Gates{BundleReleaseSupport: releases})
	if err != nil {
		return err
	}
	pkg := in.source.Package(req.Package)
	if pkg == nil {
		in.foreign = append(in.foreign, foreign{name: req.Package, owner: ext.String(), pos: ext.Location()})
		return nil
	}
	i := &installed{pkg: pkg, bundle: req.Installed, channels: req.Channels, owner: ext.String(), pos: ext.Location()}
	// The way to the head may pass over what a version range allows, and the newest bundle may be in any channel.
	if req.Version != "" || req.Installed == nil {
		i.request = &req
		i.next, _ = i.resolveIn(in.source) // a failure becomes a finding later
	}
	if req.Installed == nil && len(i.next) > 0 && len(i.channels) == 0 {
		channels := holders(pkg, i.next[0].Name)
		i.channels, i.implied = channels[:min(len(channels), 1)], true
	}
	in.add(i)
	return nil
}
