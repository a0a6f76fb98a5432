package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	clientretry "k8s.io/client-go/util/retry"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
)

// job is the migration of one CRD.
type job struct {
	*migrator
	// crd is as it was when it was checked.
	crd     *apiextensionsv1.CustomResourceDefinition
	storage apiextensionsv1.CustomResourceDefinitionVersion

	mu     sync.Mutex
	result Result
}

func (j *job) readCRD(ctx context.Context) (crd *apiextensionsv1.CustomResourceDefinition, err error) {
	err = retry(ctx, func() error {
		crd, err = j.crds.Get(ctx, j.result.Name, metav1.GetOptions{})
		return err
	})
	return crd, err
}

func (j *job) resource(version string) metadata.Getter {
	return j.objects.Resource(schema.GroupVersionResource{Group: j.crd.Spec.Group, Version: version, Resource: j.crd.Spec.Names.Plural})
}

// manyStored reports that objects may be stored in another version than the storage version.
func (j *job) manyStored() bool {
	return slices.ContainsFunc(j.crd.Status.StoredVersions, func(v string) bool { return v != j.storage.Name })
}

func (j *job) hasWebhook() bool {
	return j.crd.Spec.Conversion != nil && j.crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

// check reads the CRD, and refuses a migration that cannot work or would lose data.
func (j *job) check(ctx context.Context) (err error) {
	j.crd, err = j.readCRD(ctx)
	if err != nil {
		return err
	}
	var versions []string
	for _, v := range j.crd.Spec.Versions {
		versions = append(versions, v.Name)
		if v.Storage {
			j.storage = v
		}
	}
	stored := j.crd.Status.StoredVersions
	j.result.StorageVersion, j.result.StoredBefore, j.result.StoredVersions = j.storage.Name, stored, stored
	switch {
	case !apihelpers.IsCRDConditionTrue(j.crd, apiextensionsv1.Established):
		return errors.New("the CRD is not established")
	case !j.storage.Served:
		return fmt.Errorf("the storage version %s is not served, so no object can be written in it", j.storage.Name)
	case len(j.Names) > 0 && slices.Contains(j.Retire, j.storage.Name):
		return fmt.Errorf("%s is the storage version and cannot be retired; make another version the storage version first", j.storage.Name)
	}
	for _, version := range j.Retire {
		if len(j.Names) == 1 && !slices.Contains(versions, version) {
			return fmt.Errorf("%w (a version that was dropped need not be named, as it is always cleaned)",
				suggest.Unknown("version", version, versions))
		}
	}
	if j.hasWebhook() {
		return j.checkConversion(ctx)
	}
	return j.checkFields(ctx)
}

// hasObjects lists one object in the given version.
func (j *job) hasObjects(ctx context.Context, version string) (found bool, err error) {
	err = retry(ctx, func() error {
		list, err := j.resource(version).List(ctx, metav1.ListOptions{Limit: 1})
		found = err == nil && len(list.Items) > 0
		return err
	})
	return found, err
}

// checkConversion reads an object in each served version. All but one of them need the webhook.
func (j *job) checkConversion(ctx context.Context) error {
	for _, v := range j.crd.Spec.Versions {
		if !v.Served || !j.manyStored() {
			continue
		}
		if _, err := j.hasObjects(ctx, v.Name); err != nil {
			return fmt.Errorf("check that objects can be converted to %s: %w", v.Name, err)
		}
	}
	return nil
}

func (j *job) checkFields(ctx context.Context) error {
	var lost []string
	for _, v := range j.crd.Spec.Versions {
		if slices.Contains(j.crd.Status.StoredVersions, v.Name) {
			lost = append(lost, crdcheck.LostFields(v, j.storage)...)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	found, err := j.hasObjects(ctx, j.storage.Name)
	if err != nil || !found {
		return err
	}
	slices.Sort(lost)
	j.result.LostFields = slices.Compact(lost)
	if j.AllowFieldLoss {
		return nil
	}
	return fmt.Errorf("%w, because the CRD has no conversion webhook and %s lacks %s",
		ErrFieldLoss, j.storage.Name, phrase.Few(j.result.LostFields, 8))
}

func (j *job) run(ctx context.Context) error {
	if err := j.awaitServers(ctx); err != nil {
		return err
	}
	if err := j.rewriteAll(ctx); err != nil {
		return err
	}
	if !j.manyStored() {
		return nil
	}
	if err := clientretry.RetryOnConflict(clientretry.DefaultRetry, func() error { return j.shorten(ctx) }); err != nil {
		return fmt.Errorf("shorten status.storedVersions: %w", err)
	}
	j.result.StoredVersions = []string{j.storage.Name}
	return nil
}

// awaitServers lets a recent change of the CRD reach every API server. One that lags would store the old version.
func (j *job) awaitServers(ctx context.Context) error {
	if j.Mode != Write || !j.manyStored() {
		return nil
	}
	var changed time.Time
	for _, entry := range j.crd.ManagedFields {
		if entry.Subresource == "" && entry.Time != nil && entry.Time.After(changed) {
			changed = entry.Time.Time
		}
	}
	pause := j.Settle
	if !changed.IsZero() {
		pause = min(pause, time.Until(changed.Add(j.Settle+time.Second))) // the time is in whole seconds
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

// shorten records the migration, unless the CRD has changed so that objects may be stored in another version again.
func (j *job) shorten(ctx context.Context) error {
	now, err := j.readCRD(ctx)
	switch {
	case err != nil:
		return err
	case now.UID != j.crd.UID || now.Generation != j.crd.Generation:
		return errors.New("the CRD was changed during the migration; run the migration again")
	case j.Mode == ReadOnly || len(now.Status.StoredVersions) == 1:
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"storedVersions":[%q]}}`, now.ResourceVersion, j.storage.Name)
	return j.commit(ctx, func(ctx context.Context) error {
		_, err := j.crds.Patch(ctx, now.Name, types.MergePatchType, patch, j.patchOptions(), "status")
		return err
	}, func(ctx context.Context) (bool, error) {
		after, err := j.crds.Get(ctx, now.Name, metav1.GetOptions{})
		return err == nil && len(after.Status.StoredVersions) == 1, err
	})
}

func (j *job) patchOptions() metav1.PatchOptions {
	opts := metav1.PatchOptions{FieldManager: apply.FieldManager}
	if j.Mode == DryRun {
		opts.DryRun = []string{metav1.DryRunAll}
	}
	return opts
}
