package stored

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/purser/purser/internal/crdcheck"
)

const (
	maxNames   = 3
	maxReasons = 50
)

// Tally counts the objects that have some problem.
type Tally struct {
	// Count of the Total objects have it, and Names has the first few.
	Count, Total int
	Names        []string
	// Reasons has the first of the distinct reasons.
	Reasons []string
}

// add counts an object, which has the problem if there is a reason.
func (t *Tally) add(o *object, reasons []string) {
	t.Total++
	if len(reasons) == 0 {
		return
	}
	t.Count++
	if len(t.Names) < maxNames {
		t.Names = append(t.Names, strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/"))
	}
	for _, reason := range reasons {
		reason = listIndex().ReplaceAllString(reason, "[*]")
		if len(t.Reasons) < maxReasons && !slices.Contains(t.Reasons, reason) {
			t.Reasons = append(t.Reasons, reason)
		}
	}
}

var listIndex = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+\]`) })

// Census is what replacing a CRD would do to its objects.
type Census struct {
	// Dropped names the versions that the new CRD does not define.
	Dropped []string
	// Pinned has the objects whose managedFields name a dropped version. Its reasons are those versions.
	Pinned Tally
	// PinnedErr is why Pinned is incomplete.
	PinnedErr error
	// Checks has an entry for each version whose schema the objects meet for the first time.
	Checks []*Check
}

// Check is the verdict of one version's new schema.
type Check struct {
	Version string
	// Invalid leaves out the violations that the live schema finds too.
	Invalid, Pruned Tally
	// HasCEL reports that the schema has rules which were not evaluated.
	HasCEL bool
	// Err is why the tallies are incomplete.
	Err error

	readAs        string // the version in which the live CRD serves what the new schema will see
	atRest        bool   // the version is not served, so its schema only prunes the objects that are still stored in it
	before, after *crdcheck.Validator
}

// Change describes the replacement of a live CRD.
type Change struct {
	Live, Next *crd
	// Converted reports that a webhook converts the objects afterwards.
	Converted bool
}

// Survey reads the objects once for each version that the change concerns. If unreadable is
// set, it sends no request, and gives that as the error of every question that needed one.
func (r *Reader) Survey(ctx context.Context, change Change, unreadable error) Census {
	census := Census{Checks: change.checks()}
	for _, v := range change.Live.Spec.Versions {
		if Version(change.Next, v.Name) == nil {
			census.Dropped = append(census.Dropped, v.Name)
		}
	}
	base := baseVersion(change.Live)
	var versions []string
	if len(census.Dropped) > 0 {
		versions = append(versions, base)
	}
	for _, check := range census.Checks {
		versions = append(versions, check.readAs)
	}
	slices.Sort(versions)
	for _, version := range slices.Compact(versions) {
		pins := version == base && len(census.Dropped) > 0
		checks := slices.DeleteFunc(slices.Clone(census.Checks), func(c *Check) bool { return c.readAs != version })
		err := unreadable
		if err == nil {
			err = r.each(ctx, change.Live, version, false, func(o *object) {
				if pins {
					census.Pinned.add(o, managedIn(o, census.Dropped))
				}
				for _, check := range checks {
					check.judge(o)
				}
			})
		}
		if pins {
			census.PinnedErr = err
		}
		for _, check := range checks {
			check.Err = err
		}
	}
	return census
}

// checks picks the versions whose schema changes, and the one that becomes the storage version.
func (c Change) checks() []*Check {
	var checks []*Check
	for _, next := range c.Next.Spec.Versions {
		live := Version(c.Live, next.Name)
		check := &Check{Version: next.Name, atRest: !next.Served && !next.Storage}
		switch {
		case next.Storage && (live == nil || !live.Storage) && !c.Converted:
			// With no webhook the objects reach the new storage version just as they are.
			check.readAs = baseVersion(c.Live)
		case next.Storage && (live == nil || !live.Served && !live.Storage):
			// Only the webhook knows what they will look like.
		case live == nil, reflect.DeepEqual(live.Schema, next.Schema):
			continue
		case check.atRest && (!slices.Contains(c.Live.Status.StoredVersions, next.Name) || crdcheck.LostFields(*live, next) == nil):
			continue
		case apihelpers.HasServedCRDVersion(c.Live, next.Name):
			check.readAs = next.Name
		}
		if check.prepare(Version(c.Live, check.readAs), next) {
			checks = append(checks, check)
		}
	}
	return checks
}

// prepare fails for a new schema that is not structural, which the server refuses and explains better.
func (c *Check) prepare(live *apiextensionsv1.CustomResourceDefinitionVersion,
	next apiextensionsv1.CustomResourceDefinitionVersion,
) bool {
	var err error
	c.after, err = crdcheck.NewValidator(next)
	if err != nil {
		return false
	}
	c.HasCEL = !c.atRest && c.after.HasCEL()
	if live != nil {
		c.before, _ = crdcheck.NewValidator(*live) // without one, every violation counts as new
	}
	return true
}

func (c *Check) judge(o *object) {
	verdict := c.after.Check(o.Object)
	var known []crdcheck.Violation
	if len(verdict.Invalid) > 0 && c.before != nil {
		known = c.before.Check(o.Object).Invalid
	}
	var reasons []string
	for _, violation := range verdict.Invalid {
		if !c.atRest && !slices.Contains(known, violation) {
			reasons = append(reasons, violation.String())
		}
	}
	c.Invalid.add(o, reasons)
	c.Pruned.add(o, verdict.Pruned)
}

// managedIn returns those of versions that o's managedFields name.
func managedIn(o *object, versions []string) []string {
	var named []string
	for _, entry := range o.GetManagedFields() {
		if _, version, _ := strings.Cut(entry.APIVersion, "/"); slices.Contains(versions, version) {
			named = append(named, version)
		}
	}
	return named
}

// Version returns the version of c called name, or nil.
func Version(c *crd, name string) *apiextensionsv1.CustomResourceDefinitionVersion {
	for i := range c.Spec.Versions {
		if c.Spec.Versions[i].Name == name {
			return &c.Spec.Versions[i]
		}
	}
	return nil
}
