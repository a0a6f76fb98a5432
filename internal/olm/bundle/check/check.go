// Package check has the checks that need only what a catalog shows of a bundle. "bundle validate" and
// "catalog validate" share them, and each locates the problems in its own files.
package check

import (
	"fmt"
	"iter"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
)

// The rules, with the severity that they have in a bundle.
var (
	InvalidCSV = diag.Rule{ID: "invalid-csv", Severity: diag.Error,
		Doc: "The ClusterServiceVersion lacks a field that opm or OLMv0 needs, or has a value that they refuse. " +
			"`minKubeVersion` needs three numbers, and may have a leading `v`."}
	InstallModes = diag.Rule{ID: "install-modes", Severity: diag.Error,
		Doc: "The ClusterServiceVersion supports no install mode, or lists one twice."}
	InvalidExamples = diag.Rule{ID: "invalid-examples", Severity: diag.Error,
		Doc: "The annotation `alm-examples` is not a JSON list of objects, or has one of an API that the bundle does not own."}
	InvalidDeployment = diag.Rule{ID: "invalid-deployment", Severity: diag.Error,
		Doc: "The API server refuses a Deployment or a permission of the ClusterServiceVersion. One cause is a selector " +
			"that does not match the pod's labels. It is a warning if the bundle does not create the pod's ServiceAccount."}
	InvalidWebhook = diag.Rule{ID: "invalid-webhook", Severity: diag.Error,
		Doc: "OLMv0 or the API server refuses one of the ClusterServiceVersion's `webhookdefinitions`."}
	ConversionTwice = diag.Rule{ID: "conversion-defined-twice", Severity: diag.Warning,
		Doc: "A CRD's conversion is defined by two webhooks of the ClusterServiceVersion, or by one and by the CRD itself. " +
			"During an upgrade OLMv0 applies the CRD as it is, so its own webhook is called until OLM replaces it. It " +
			"is a note if the CRD names the Service that OLM creates."}
	RelatedImage = diag.Rule{ID: "related-image", Severity: diag.Error,
		Doc: "An image of the operator has no valid reference, so mirroring stops at it."}
	MaxOpenShift = diag.Rule{ID: "max-openshift-version", Severity: diag.Error,
		Doc: "`olm.maxOpenShiftVersion` is not a version of the form X.Y, or is set twice. That blocks every minor update of " +
			"the cluster. So does an unquoted `4.20`, which YAML reads as `4.2`."}
	UnsupportedKind = diag.Rule{ID: "unsupported-kind", Severity: diag.Error,
		Doc: "A manifest has a kind that OLMv0 does not install from a bundle."}
	RemovedAPI = diag.Rule{ID: "removed-api", Severity: diag.Error,
		Doc: "A manifest has an API version that Kubernetes has removed. It is an error only where the bundle must run on " +
			"a version that lacks it."}
)

// Rules returns the rules, none of them above the given severity.
func Rules(highest diag.Severity) []diag.Rule {
	rules := []diag.Rule{
		InvalidCSV, InstallModes, InvalidExamples, InvalidDeployment, InvalidWebhook, ConversionTwice,
		RelatedImage, MaxOpenShift, UnsupportedKind, RemovedAPI,
	}
	for i := range rules {
		if rules[i].Severity == diag.Error {
			rules[i].Severity = highest
		}
	}
	return rules
}

// Problem is a finding without a location.
type Problem struct {
	// Rule has the severity of this problem.
	Rule diag.Rule
	// Path leads to the field in the manifest that was checked, or in the CRD that CRD names.
	Path []string
	CRD  string
	// Key tells the problem from the others of its rule in one bundle.
	Key             string
	Message, Remedy string
}

// As returns r with another severity.
func As(severity diag.Severity, r diag.Rule) diag.Rule {
	r.Severity = severity
	return r
}

// Image checks an image that mirroring has to copy. what names it, as in `the related image "proxy"`.
func Image(what, image string) *Problem {
	const remedy = "write it as registry/repository@sha256:digest"
	if image == "" {
		return &Problem{Rule: RelatedImage, Key: what, Message: what + " has no reference, so mirroring stops at it", Remedy: remedy}
	}
	if err := fbc.CheckImage(image); err != nil {
		message := fmt.Sprintf("%s has the reference %q, which does not parse: %v", what, image, err)
		return &Problem{Rule: RelatedImage, Key: what, Message: message, Remedy: remedy}
	}
	return nil
}

// truncated has what YAML makes of 4.10, 4.20 and 4.30. Nobody means these, as they are older than the property.
var truncated = []string{"4.1", "4.2", "4.3"}

// MaxVersion checks the olm.maxOpenShiftVersion among a bundle's properties.
func MaxVersion(properties iter.Seq2[string, []byte]) *Problem {
	limit := openshift.MaxVersion(properties)
	if !limit.Set {
		return nil
	}
	p := &Problem{Rule: MaxOpenShift, Key: openshift.MaxProperty, Remedy: `set it once, in quotes, as in "4.20"`}
	var written string
	for propertyType, value := range properties {
		if propertyType == openshift.MaxProperty {
			written = string(value)
		}
	}
	switch {
	case limit.Invalid != nil:
		p.Message = limit.Invalid.Error() + ", which blocks every minor update of the cluster"
	case openshift.CheckUnquoted(written) != nil:
		p.Message, p.Remedy = openshift.CheckUnquoted(written).Error(), "put the version in quotes"
	case slices.Contains(truncated, written):
		p.Message = fmt.Sprintf("%s is the number %s, which blocks every minor update of the cluster; "+
			"YAML reads an unquoted %[2]s0 that way", openshift.MaxProperty, written)
		p.Remedy = "put the version that was meant in quotes"
	case limit.InvalidForOLMv1 != nil:
		p.Rule = As(diag.Note, p.Rule)
		p.Message = limit.InvalidForOLMv1.Error() + ", which under OLMv1 blocks every minor update of the cluster"
		p.Remedy = fmt.Sprintf("write %q", limit.Version)
	default:
		return nil
	}
	return p
}
