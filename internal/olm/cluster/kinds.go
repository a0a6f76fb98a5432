package cluster

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/manifest"
)

// Kind is a kind of object that a [State] holds.
type Kind struct {
	Group, Version, Name, Resource string
}

// String gives the name that kubectl and RBAC use, such as "subscriptions.operators.coreos.com".
func (k Kind) String() string { return k.Resource + "." + k.Group }

const (
	groupV0     = "operators.coreos.com"
	groupV1     = "olm.operatorframework.io"
	groupConfig = "config.openshift.io"
)

// The kinds.
var (
	Subscriptions    = Kind{groupV0, "v1alpha1", "Subscription", "subscriptions"}
	CSVs             = Kind{groupV0, "v1alpha1", "ClusterServiceVersion", "clusterserviceversions"}
	OperatorGroups   = Kind{groupV0, "v1", "OperatorGroup", "operatorgroups"}
	CatalogSources   = Kind{groupV0, "v1alpha1", "CatalogSource", "catalogsources"}
	InstallPlans     = Kind{groupV0, "v1alpha1", "InstallPlan", "installplans"}
	Extensions       = Kind{groupV1, "v1", "ClusterExtension", "clusterextensions"}
	ClusterCatalogs  = Kind{groupV1, "v1", "ClusterCatalog", "clustercatalogs"}
	ClusterVersions  = Kind{groupConfig, "v1", "ClusterVersion", "clusterversions"}
	ClusterOperators = Kind{groupConfig, "v1", "ClusterOperator", "clusteroperators"}
	CRDs             = Kind{"apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions"}

	digestMirrors = Kind{groupConfig, "v1", "ImageDigestMirrorSet", "imagedigestmirrorsets"}
	tagMirrors    = Kind{groupConfig, "v1", "ImageTagMirrorSet", "imagetagmirrorsets"}
	sourcePolicy  = Kind{"operator.openshift.io", "v1alpha1", "ImageContentSourcePolicy", "imagecontentsourcepolicies"}
)

// The kinds, by what they are read for.
var (
	// InstalledKinds say what is installed, and from where.
	InstalledKinds = []Kind{Subscriptions, CSVs, CatalogSources, Extensions, ClusterCatalogs}
	// UpgradeKinds say what else decides an upgrade.
	UpgradeKinds = []Kind{OperatorGroups, InstallPlans, ClusterVersions, ClusterOperators, CRDs}
	// MirrorKinds say where images are pulled from.
	MirrorKinds = []Kind{digestMirrors, tagMirrors, sourcePolicy}

	allKinds = slices.Concat(InstalledKinds, UpgradeKinds, MirrorKinds)
)

// kindOf goes by the group too, since other products have a kind called Subscription.
func kindOf(m *manifest.Manifest) (Kind, bool) {
	i := slices.IndexFunc(allKinds, func(k Kind) bool { return k.Name == m.ID.Kind && k.Group == m.ID.Group })
	if i < 0 {
		return Kind{}, false
	}
	return allKinds[i], true
}

// New makes a state of objects, and ignores those of other kinds. Of an object that is
// there twice, as in a must-gather, it takes the later revision.
func New(objects []*manifest.Manifest) (*State, error) {
	latest := map[manifest.ID]*manifest.Manifest{}
	var errs []error
	for _, m := range objects {
		if _, ok := kindOf(m); !ok {
			continue
		}
		later, err := laterRevision(latest[m.ID], m)
		latest[m.ID], errs = later, append(errs, err)
	}
	ids := slices.SortedFunc(maps.Keys(latest), func(a, b manifest.ID) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	s := &State{crds: map[string]*manifest.Manifest{}, seen: map[string]bool{}}
	for _, id := range ids {
		errs = append(errs, s.add(latest[id]))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

func laterRevision(a, b *manifest.Manifest) (*manifest.Manifest, error) {
	if a == nil || bytes.Equal(a.JSON(), b.JSON()) {
		return cmp.Or(a, b), nil
	}
	var revisions [2]struct {
		Metadata struct {
			UID             string `json:"uid"`
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
	}
	if err := cmp.Or(a.Decode(&revisions[0]), b.Decode(&revisions[1])); err != nil {
		return a, err
	}
	first, errA := strconv.ParseUint(revisions[0].Metadata.ResourceVersion, 10, 64)
	second, errB := strconv.ParseUint(revisions[1].Metadata.ResourceVersion, 10, 64)
	switch {
	case a.ID.Kind == ClusterVersions.Name && revisions[0].Metadata.UID != revisions[1].Metadata.UID:
		return a, diag.Errorf(b.Pos, "this ClusterVersion and the one at %s belong to different clusters", a.Pos)
	case errA != nil || errB != nil:
		return a, diag.Errorf(b.Pos, "%s is also defined at %s, and no resourceVersion says which is newer", b.ID, a.Pos)
	case second > first:
		return b, nil
	}
	return a, nil
}

func (s *State) add(m *manifest.Manifest) error {
	kind, _ := kindOf(m)
	if kind.Group == groupV0 && m.ID.Namespace == "" {
		return diag.Errorf(m.Pos, "%s has no metadata.namespace", m.ID)
	}
	s.seen[kind.Name] = true
	switch kind {
	case Subscriptions:
		return appendDecoded(&s.Subscriptions, m)
	case CSVs:
		csv := &CSV{Manifest: m}
		err := decode(m, csv)
		if !csv.copied() {
			s.CSVs = append(s.CSVs, csv)
		}
		return err
	case OperatorGroups:
		return appendDecoded(&s.OperatorGroups, m)
	case CatalogSources:
		return appendDecoded(&s.CatalogSources, m)
	case InstallPlans:
		return appendDecoded(&s.InstallPlans, m)
	case Extensions:
		return appendDecoded(&s.Extensions, m)
	case ClusterCatalogs:
		return appendDecoded(&s.ClusterCatalogs, m)
	case ClusterOperators:
		return appendDecoded(&s.ClusterOperators, m)
	case ClusterVersions:
		if m.ID.Name == "version" {
			s.ClusterVersion = new(ClusterVersion)
			return decode(m, s.ClusterVersion)
		}
	case CRDs:
		s.crds[m.ID.Name] = m
	default:
		s.MirrorSets = append(s.MirrorSets, m)
	}
	return nil
}

type typed interface{ object() *Object }

func decode(m *manifest.Manifest, into typed) error {
	err := m.Decode(into)
	into.object().Kind, into.object().Pos = m.ID.Kind, m.Pos
	return err
}

func appendDecoded[T any, P interface {
	*T
	typed
}](list *[]P, m *manifest.Manifest) error {
	*list = append(*list, new(T))
	return decode(m, (*list)[len(*list)-1])
}
