package extension

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
)

// The message of the Installed condition is the only record of the bundle's image, so its form must not change.
const installedPrefix, installedSuffix = "Installed bundle ", " successfully"

// withInstalledImage returns a copy of the installed bundle that can be pulled without a catalog.
func (p *pass) withInstalledImage(installed catalog.Bundle) (*catalog.Bundle, error) {
	if c := meta.FindStatusCondition(p.ext.Status.Conditions, olmv1.TypeInstalled); c != nil {
		rest, hasPrefix := strings.CutPrefix(c.Message, installedPrefix)
		if ref, hasSuffix := strings.CutSuffix(rest, installedSuffix); hasPrefix && hasSuffix {
			installed.Image = ref
			return &installed, nil
		}
	}
	return nil, fmt.Errorf("cannot check the objects of bundle %s: the status does not name its image", installed.Name)
}

// repairDespite reverts drift although no bundle could be resolved, and returns the error to report.
func (p *pass) repairDespite(ctx context.Context, installed *catalog.Bundle, cause error) error {
	if installed == nil || errors.Is(cause, errLoading) {
		return cause
	}
	if err := p.repair(ctx, installed); err != nil {
		// The cause is not wrapped: it may need an edit, but the repair needs a retry.
		return fmt.Errorf("%s\nrepair bundle %s: %w", cause.Error(), installed.Name, err)
	}
	return cause
}

func (p *pass) repair(ctx context.Context, installed *catalog.Bundle) error {
	b, err := p.withInstalledImage(*installed)
	if err != nil {
		return err
	}
	objects, err := p.objects(ctx, b)
	if err != nil {
		return err
	}
	plan := p.engine.Plan(ctx, objects)
	if err := plan.Results.Err(); err != nil {
		return err
	}
	if _, err := p.engine.Execute(ctx, plan); err != nil {
		return err
	}
	return p.watches.cover(objects)
}
