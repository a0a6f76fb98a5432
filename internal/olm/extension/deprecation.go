package extension

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
)

// packageFrom returns the package as the deciding catalog has it or, where none
// decided, as the one of highest priority does. It may be nil.
func packageFrom(sources []catalog.Source, decided, pkg string) *catalog.Package {
	sources = slices.DeleteFunc(slices.Clone(sources), func(s catalog.Source) bool {
		return decided != "" && s.Name != decided || s.Catalog.Package(pkg) == nil
	})
	if len(sources) == 0 {
		return nil
	}
	return slices.MaxFunc(sources, func(a, b catalog.Source) int { return cmp.Compare(a.Priority, b.Priority) }).Catalog.Package(pkg)
}

// setDeprecations sets the four conditions about deprecation from p, which may be nil.
func setDeprecations(ext *olmv1.ClusterExtension, p *catalog.Package) {
	status := conditions{&ext.Status.Conditions, ext.Generation}
	set := func(kind string, messages ...string) {
		messages = slices.DeleteFunc(slices.Clone(messages), func(m string) bool { return m == "" })
		switch {
		case kind == olmv1.TypeBundleDeprecated && ext.Status.Install == nil:
			status.set(kind, metav1.ConditionUnknown, olmv1.ReasonAbsent, noBundle)
		case p == nil:
			status.set(kind, metav1.ConditionUnknown, olmv1.ReasonDeprecationStatusUnknown, "No catalog in use has the package")
		case len(messages) == 0:
			status.set(kind, metav1.ConditionFalse, olmv1.ReasonNotDeprecated, "Not deprecated")
		default:
			status.set(kind, metav1.ConditionTrue, olmv1.ReasonDeprecated, strings.Join(messages, "\n"))
		}
	}
	var ofPackage, ofChannels, ofBundle []string
	if p != nil {
		ofPackage = []string{p.Deprecation}
		requested := ext.Spec.Source.Catalog.Channels
		for _, c := range p.Channels {
			if len(requested) == 0 || slices.Contains(requested, c.Name) {
				ofChannels = append(ofChannels, c.Deprecation)
			}
		}
		if install := ext.Status.Install; install != nil && p.Bundle(install.Bundle.Name) != nil {
			ofBundle = []string{p.Bundle(install.Bundle.Name).Deprecation}
		}
	}
	set(olmv1.TypeDeprecated, slices.Concat(ofPackage, ofChannels, ofBundle)...)
	set(olmv1.TypePackageDeprecated, ofPackage...)
	set(olmv1.TypeChannelDeprecated, ofChannels...)
	set(olmv1.TypeBundleDeprecated, ofBundle...)
}
