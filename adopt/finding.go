package adopt

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/text/phrase"
)

// The rules. docs/crds.md explains each, and a test holds it to that.
const (
	ruleDenied         = "requirement-denied"
	rulePredicted      = "requirement-predicted"
	ruleWarned         = "requirement-warning"
	ruleStoredVersion  = "stored-version-dropped"
	ruleRBAC           = "rbac"
	ruleCheckerDown    = "checker-down"
	ruleRejected       = "rejected"
	ruleRequestFailed  = "request-failed"
	ruleServerWarning  = "server-warning"
	ruleNameConflict   = "name-conflict"
	ruleOtherAdopter   = "other-adopter"
	ruleDowngrade      = "downgrade"
	ruleCCAPIOOwned    = "ccapio-owned"
	ruleAlsoUnmanage   = "also-unmanage"
	ruleNoAnswer       = "no-acknowledgement"
	ruleUnproven       = "hand-over-unproven"
	ruleReverted       = "reverted"
	ruleSignalStands   = "signal-stands"
	ruleSchemaChange   = "schema-change"
	ruleMigration      = "migration-needed"
	ruleContractLabel  = "contract-label"
	ruleConversionKept = "conversion-kept"
	ruleConversionDown = "conversion-unserved"
	ruleConversionCA   = "conversion-untrusted"
	ruleWebhookIdle    = "webhook-matches-nothing"
	ruleRequirement    = "requirement-unmet"
)

// subject is what a finding is about.
type subject struct {
	pos  diag.Pos
	name string
}

// Findings about no object of the input stand at these places.
var (
	theCluster = subject{diag.Pos{File: "cluster"}, ""}
	theList    = subject{diag.Pos{File: "clusterapi/cluster"}, "ClusterAPI cluster"}
)

// findings collects what is wrong.
type findings []diag.Finding

func (f *findings) add(severity diag.Severity, rule string, about subject, message, remedy string) {
	if about.name != "" {
		message = about.name + ": " + message
	}
	*f = append(*f, diag.Finding{Rule: rule, Severity: severity, Pos: about.pos, Object: about.name, Message: message, Remedy: remedy})
}

func (p *plan) failed() bool { return slices.ContainsFunc(p.findings, p.fails) }

// some lists the first few of many names, where all would drown the message.
func some(names []string) string { return phrase.Few(names, 3) }
