package extension

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/request"
)

// rollOut makes the cluster match b, and records b as installed. It writes nothing unless all of it is accepted.
func (p *pass) rollOut(ctx context.Context, b *catalog.Bundle) error {
	objects, err := p.objects(ctx, b)
	if err != nil {
		return fmt.Errorf("bundle %s: %w", b.Name, err)
	}
	done := installedPrefix + b.Image + installedSuffix
	progress := p.status.current(olmv1.TypeProgressing)
	isNew := p.ext.Status.Install == nil || p.ext.Status.Install.Bundle.Name != b.Name
	// Only a rollout can leave objects behind, and none begins without the finalizer and a mark in the status.
	settled := !isNew && progress.Reason == olmv1.ReasonSucceeded && p.status.current(olmv1.TypeInstalled).Message == done
	var dropped []apply.Object
	if !settled && (p.ext.Status.Install != nil || controllerutil.ContainsFinalizer(p.ext, finalizer)) {
		dropped, err = p.dropped(ctx, objects)
		if err != nil {
			return err
		}
	}
	plan := p.engine.Plan(ctx, append(objects, dropped...))
	if err := plan.Results.Err(); err != nil {
		if strings.Contains(err.Error(), "field is immutable") {
			err = fmt.Errorf("%w\ndelete the object with the immutable field so that it can be recreated; the rollout then continues", err)
		}
		return fmt.Errorf("bundle %s is refused, and nothing was changed: %w", b.Name, err)
	}
	if err := p.addFinalizer(ctx, p.saved); err != nil {
		return err
	}
	if !settled && (progress.Reason == "" || progress.Reason == olmv1.ReasonSucceeded) {
		if err := p.markRollingOut(ctx, b); err != nil {
			return err
		}
	}
	if _, err := p.engine.Execute(ctx, plan); err != nil {
		return fmt.Errorf("apply bundle %s: %w", b.Name, err)
	}
	p.ext.Status.Install = &olmv1.ClusterExtensionInstallStatus{Bundle: bundleMetadata(b, p.opts.Gates)}
	p.status.set(olmv1.TypeInstalled, metav1.ConditionTrue, olmv1.ReasonSucceeded, done)
	if isNew {
		rollouts().Inc()
		p.recordEvent(ctx, corev1.EventTypeNormal, olmv1.TypeInstalled, "Installed bundle "+b.Name)
	}
	p.unwatched = slices.ContainsFunc(objects, func(o apply.Object) bool { return !isWatchable(o) })
	return p.watches.cover(objects)
}

func (p *pass) markRollingOut(ctx context.Context, b *catalog.Bundle) error {
	p.keepInstalled()
	if p.ext.Status.Install == nil {
		p.status.set(olmv1.TypeInstalled, metav1.ConditionFalse, olmv1.ReasonAbsent, noBundle)
	}
	p.status.set(olmv1.TypeProgressing, metav1.ConditionTrue, olmv1.ReasonRollingOut, "Rolling out bundle "+b.Name)
	return p.save(ctx)
}

// objects returns what b installs for this extension.
func (p *pass) objects(ctx context.Context, b *catalog.Bundle) ([]apply.Object, error) {
	watch, err := watchNamespace(p.ext.Spec.Config, p.opts.Gates)
	if err != nil {
		return nil, misconfigured(err)
	}
	content, err := p.pullBundle(ctx, b.Image)
	if err != nil {
		return nil, err
	}
	rendered, err := render.Objects(content,
		render.Options{Namespace: p.ext.Spec.Namespace, WatchNamespace: watch, Certificates: p.opts.Certificates})
	if _, ok := errors.AsType[*render.InstallModeError](err); ok {
		return nil, misconfigured(fmt.Errorf("%w; spec.config.inline.watchNamespace sets the mode, under the feature gate "+
			"SingleOwnNamespaceInstallSupport", err))
	} else if err != nil {
		return nil, blocked(err)
	}
	objects := make([]apply.Object, len(rendered))
	for i, o := range rendered {
		if err := markOwned(o.Unstructured, p.ext); err != nil {
			return nil, blocked(fmt.Errorf("%s: %w", o.Pos, err))
		}
		objects[i] = apply.Object{Desired: o.Unstructured, Source: o.Pos.String(), Guard: p.guard(o.Unstructured)}
	}
	return objects, nil
}

type pulledBundle struct {
	image   string
	content *bundle.Bundle
}

func (p *pass) pullBundle(ctx context.Context, ref string) (*bundle.Bundle, error) {
	if ref == "" {
		return nil, blocked(errors.New("it has no image"))
	}
	if last, ok := p.bundles.Load(p.ext.Name); ok && last.(pulledBundle).image == ref {
		return last.(pulledBundle).content, nil
	}
	img, err := p.opts.pull(ctx, ref, image.Bundle)
	if isContentError(err) {
		return nil, blocked(err)
	} else if err != nil {
		return nil, err
	}
	defer img.Close()
	content, err := bundle.Load(img.FS)
	if err != nil {
		return nil, blocked(err)
	}
	p.bundles.Store(p.ext.Name, pulledBundle{ref, content})
	return content, nil
}

func watchNamespace(config *olmv1.ClusterExtensionConfig, gates request.Gates) (string, error) {
	if config == nil || config.Inline == nil {
		return "", nil
	}
	if !gates.SingleOwnNamespaceInstallSupport {
		return "", errors.New("spec.config needs the feature gate SingleOwnNamespaceInstallSupport")
	}
	var inline struct {
		WatchNamespace string `json:"watchNamespace"`
	}
	// The library's own words vary from run to run, and would be written to the status each time.
	if json.Unmarshal(config.Inline.Raw, &inline, json.RejectUnknownMembers(true)) != nil {
		return "", errors.New("spec.config.inline may hold only watchNamespace, a string")
	}
	if watch := inline.WatchNamespace; watch != "" && len(validation.IsDNS1123Label(watch)) > 0 {
		return "", fmt.Errorf("spec.config.inline.watchNamespace %q is not a valid namespace name", watch)
	}
	return inline.WatchNamespace, nil
}
