package forecast

import (
	"errors"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/olm/fbc"
)

// olmv1Verdict judges the installed bundle of a Subscription, or else the one that it is about to install.
func (c *checker) olmv1Verdict(op *operator) *OLMv1Verdict {
	subject := op.listed
	if op.installed == nil && len(op.path) > 0 {
		subject = op.path[0]
	}
	verdict := &OLMv1Verdict{Reasons: []string{}}
	listed := c.manifests[subject.bundle]
	var views []*edge.Bundle
	if listed.Bundle != nil {
		views = append(views, listed.Bundle)
	}
	knowsModes := listed.Bundle != nil && listed.KnowsInstallModes()
	if op.csv != nil && !knowsModes {
		views, knowsModes = append(views, viewsOfCSV(op, listed.Bundle == nil)...), len(op.csv.Spec.InstallModes) > 0
	}
	for _, view := range views {
		verdict.Bundle, verdict.Complete = view.Name, verdict.Complete || view.Complete
		for _, refusal := range view.OLMv1Refusals(render.Options{}) {
			if reason := c.olmv1Reason(op, view, refusal, knowsModes, verdict.Reasons); reason != "" {
				verdict.Reasons = append(verdict.Reasons, reason)
			}
		}
	}
	if knowsModes || len(verdict.Reasons) > 0 {
		verdict.Installable = new(len(verdict.Reasons) == 0)
	}
	return verdict
}

// viewsOfCSV describes an installed CSV by its spec and, if the catalog no longer has it, by the properties that it had there.
func viewsOfCSV(op *operator, withProperties bool) []*edge.Bundle {
	var views []*edge.Bundle
	if properties, err := op.csv.Properties(); withProperties && err == nil {
		blob := &fbc.Bundle{Name: op.csv.Name}
		for propertyType, value := range properties {
			if propertyType != fbc.TypeObject && propertyType != fbc.TypeCSVMetadata {
				blob.Properties = append(blob.Properties, fbc.Property{Type: propertyType, Value: value})
			}
		}
		if view, err := edge.FromBlob(blob, op.csv.Pos, nil); err == nil {
			views = append(views, view)
		}
	}
	if view, err := edge.FromCSV(op.csv.Manifest); err == nil {
		views = append(views, view)
	}
	return views
}

// olmv1Reason words a refusal. It is empty for one that does not apply, or that the reasons so far have.
func (c *checker) olmv1Reason(op *operator, view *edge.Bundle, refusal *diag.PosError, knowsModes bool, reasons []string) string {
	reason := refusal.Err.Error()
	_, ofMode := errors.AsType[*render.InstallModeError](refusal)
	switch {
	case errors.Is(refusal, edge.ErrDependencies) && slices.ContainsFunc(reasons, mentionsDependencies), ofMode && !knowsModes:
		return ""
	case !ofMode || op.watched == "":
		return reason
	}
	limited := view.OLMv1Refusals(render.Options{Namespace: op.object.Namespace, WatchNamespace: op.watched})
	switch {
	case slices.ContainsFunc(limited, func(r *diag.PosError) bool { return errors.As(r, new(*render.InstallModeError)) }):
		return reason
	case c.Gates.SingleOwnNamespaceInstallSupport:
		return ""
	}
	return reason + "; watching one namespace needs the feature gate SingleOwnNamespaceInstallSupport"
}

func mentionsDependencies(reason string) bool {
	return strings.HasPrefix(reason, edge.ErrDependencies.Error())
}
