package adopt

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/purser/purser/adopt/internal/ccapio"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/crdcheck"
)

// objections are the changes to a CRD that the server has already denied or warned about.
type objections struct{ denied, warned []crdcheck.Change }

const (
	remedyKeep  = "use a CRD that keeps these versions and fields"
	remedyRerun = "run again: the next run finishes the work"
)

// explain turns a failed request into findings. It returns the changes that the server refused.
func (p *plan) explain(about subject, err error) (denied []crdcheck.Change) {
	fail := func(r diag.Rule, message, remedy string) { p.fail(r, about.finding(message, remedy), err) }
	verdicts, _ := ccapio.ParseVerdicts(err.Error())
	dropped, otherCauses := droppedVersions(err)
	switch ours, refused := errors.AsType[*refusal](err); {
	case refused:
		fail(ours.rule, ours.message, ours.remedy)
	case checkerIsDown(err):
		p.unchecked, p.checkerErr = append(p.unchecked, about.name), err
	case lacksPermission(err):
		fail(ruleRBAC, "permission denied: "+err.Error(),
			"grant that permission; a dry run needs the same permissions as the write")
	case len(verdicts) > 0:
		for _, v := range verdicts {
			fail(ruleDenied, fmt.Sprintf("denied by CompatibilityRequirement %s: %s", v.Requirement,
				strings.Join(v.Findings(), "; ")),
				remedyKeep+", or have the requirement's owner relax it")
			denied = append(denied, v.Changes...)
		}
	case len(dropped) > 0:
		list := strings.Join(dropped, " and ")
		fail(ruleStoredVersion, fmt.Sprintf("it drops %s, which the cluster lists in status.storedVersions", list),
			fmt.Sprintf("use a CRD that still defines %s; once another version is the storage version, run: %s", list,
				migration(about.name, dropped...)))
		for _, version := range dropped {
			denied = append(denied, crdcheck.Change{Kind: crdcheck.ServedVersionRemoved, Version: version})
		}
		if len(otherCauses) > 0 {
			fail(ruleRejected, "the server rejects it: "+strings.Join(otherCauses, "; "), "correct the input")
		}
	case strings.Contains(err.Error(), "failed calling webhook"):
		fail(ruleRequestFailed, err.Error(), "repair or remove that admission webhook, and run again")
	case isRejection(err):
		fail(ruleRejected, "the server rejects it: "+err.Error(), "correct the input, or the policy that rejects it")
	default:
		fail(ruleRequestFailed, err.Error(), "fix the cause, and "+remedyRerun)
	}
	return denied
}

func lacksPermission(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "is forbidden: User ")
}

func isRejection(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && !apply.IsTransient(err)
}

// droppedVersions divides the causes of a 422 into stored versions that are missing, and the rest.
func droppedVersions(err error) (versions, otherCauses []string) {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return nil, nil
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		var version string
		_, err := fmt.Sscanf(cause.Message, "Invalid value: %q", &version)
		if err == nil && strings.HasPrefix(cause.Field, "status.storedVersions[") {
			versions = append(versions, version)
		} else {
			otherCauses = append(otherCauses, cause.Field+": "+cause.Message)
		}
	}
	return versions, otherCauses
}

// reportWarnings turns the server's warnings into findings. It returns the changes that they concern.
func (p *plan) reportWarnings(about subject, warnings []string) (warned []crdcheck.Change) {
	verdicts, rest := ccapio.ParseVerdicts(warnings...)
	for _, v := range verdicts {
		p.findings.Report(ruleWarned, about.finding(
			fmt.Sprintf("CompatibilityRequirement %s warns: %s", v.Requirement, strings.Join(v.Findings(), "; ")),
			remedyKeep+", or make sure that the requirement's owner can do without them"))
		warned = append(warned, v.Changes...)
	}
	if len(rest) > 0 {
		p.findings.Report(ruleServerWarning, about.finding("the server warns: "+strings.Join(sorted(rest), "; "), ""))
	}
	return warned
}

// reportChecker makes one finding of all the writes that the checker's absence stopped.
func (p *plan) reportChecker() {
	if len(p.unchecked) > 0 {
		p.fail(ruleCheckerDown, theCluster.finding(
			fmt.Sprintf("the CompatibilityRequirement webhook is down, which blocks every CRD write; could not "+
				"check %s: %v", some(p.unchecked), p.checkerErr),
			"check the pods in openshift-compatibility-requirements-operator, and run again"), p.checkerErr)
		p.unchecked = nil
	}
}
