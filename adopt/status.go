package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/purser/purser/adopt/internal/ccapio"
	"github.com/purser/purser/adopt/internal/marks"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/rule"
)

// Status is the state of a cluster's Cluster API CRDs. Its lists are sorted and never nil.
type Status struct {
	CCAPIO Detection `json:"ccapio"`
	// Unmanaged is CCAPIO's unmanaged list, and Acknowledged whether CCAPIO has caught up with it.
	Unmanaged    []string       `json:"unmanaged"`
	Acknowledged bool           `json:"acknowledged"`
	CRDs         []CRDStatus    `json:"crds"`
	Requirements []Requirement  `json:"requirements"`
	Findings     []diag.Finding `json:"findings"`
}

// CRDStatus describes one live CRD.
type CRDStatus struct {
	Name string `json:"name"`
	Ownership
	Unmanaged      bool     `json:"unmanaged"`
	ServedVersions []string `json:"servedVersions"`
	StorageVersion string   `json:"storageVersion"`
	StoredVersions []string `json:"storedVersions"`
	// Conversion names the conversion webhook, if there is one.
	Conversion string `json:"conversion,omitempty"`
}

// Requirement describes one CompatibilityRequirement.
type Requirement struct {
	Name string `json:"name"`
	// CRD is empty until the requirement has taken effect.
	CRD string `json:"crd"`
	// Action is Deny or Warn, or empty if it does not check writes of the CRD.
	Action string `json:"action"`
	// Compatible and Reason are those of its Compatible condition.
	Compatible string `json:"compatible"`
	Reason     string `json:"reason"`
}

// Inspect describes the CRDs that are in a Cluster API group, were installed by
// CCAPIO or an adopter, or are the target of a requirement. It writes nothing.
func Inspect(ctx context.Context, config *rest.Config) (*Status, error) {
	if ctx == nil {
		return nil, errNoContext
	}
	if config == nil {
		return nil, errNoConfig
	}
	engine, err := newEngine(config, "")
	if err == nil {
		err = engine.Ping(ctx)
	}
	if err != nil {
		return nil, err
	}
	requirements, err := ccapio.Requirements(ctx, engine)
	if err != nil {
		return nil, err
	}
	cluster, err := readCluster(ctx, engine, Auto, func(live metav1.Object) bool {
		return isClusterAPI(live) || strings.HasSuffix(live.GetName(), ".cluster.x-k8s.io") ||
			slices.ContainsFunc(requirements, func(r ccapio.Requirement) bool { return r.CRD == live.GetName() })
	})
	if err != nil {
		return nil, err
	}
	return statusOf(cluster, requirements), nil
}

func statusOf(cluster *survey, requirements []ccapio.Requirement) *Status {
	api := &cluster.api
	pending := api.Pending(api.Metadata.Generation)
	s := &Status{
		CCAPIO: cluster.ccapio, Unmanaged: sorted(api.Spec.Unmanaged), Acknowledged: pending == "",
		CRDs: []CRDStatus{}, Requirements: []Requirement{},
	}
	var found rule.Findings
	var shared sharedCauses
	if len(s.Unmanaged) > 0 && pending != "" {
		found.Report(ruleNoAnswer, theList.finding("CCAPIO has not acknowledged the unmanaged list: "+pending,
			"see 'kubectl describe clusteroperator cluster-api'")).Severity = diag.Warning
	}
	for _, name := range s.Unmanaged {
		if !slices.Contains(cluster.names, name) {
			found.Report(ruleAlsoUnmanage, subject{theList.pos, name}.finding(
				"it is on the unmanaged list but does not exist, which can block CCAPIO's updates",
				"install the CRD")).Severity = diag.Warning
		}
	}
	for i := range cluster.crds {
		s.CRDs = append(s.CRDs, inspectCRD(&found, &shared, &cluster.crds[i], cluster))
	}
	shared.flush(&found)
	for _, r := range requirements {
		s.Requirements = append(s.Requirements,
			Requirement{r.Name, r.CRD, r.Action, r.Compatible.Status, r.Compatible.Reason})
		if r.Compatible.Status == "False" {
			first, _, _ := strings.Cut(r.Compatible.Message, "\n")
			found.Report(ruleRequirement, subject{diag.Pos{File: "compatibilityrequirement/" + r.Name}, r.CRD}.finding(
				fmt.Sprintf("it does not meet the requirement: %s: %s", r.Compatible.Reason, first),
				"adopt a CRD that has the versions and fields that the requirement lists"))
		}
	}
	slices.SortFunc(s.CRDs, func(a, b CRDStatus) int { return strings.Compare(a.Name, b.Name) })
	s.Findings = ordered(found)
	return s
}

func inspectCRD(found *rule.Findings, shared *sharedCauses, live *liveCRD, cluster *survey) CRDStatus {
	status := CRDStatus{
		Name: live.Name(), Ownership: cluster.ownershipOf(live.object), Unmanaged: cluster.api.Lists(live.Name()),
		ServedVersions: append([]string{}, live.Served()...), StorageVersion: live.Storage(),
		StoredVersions: live.Status.StoredVersions,
	}
	if conversion := &live.Spec.Conversion; conversion.IsWebhook() {
		status.Conversion = conversion.Endpoint().String()
	}
	about := subject{diag.Pos{File: "crd/" + live.Name()}, live.Name()}
	checkMigration(found, about, &live.CRD, live.Storage())
	switch adopter := marks.RecordOf(live.object).Adopter; {
	case status.Owner == OwnerAdopter:
		reportClaims(shared, about, live.object)
	case status.Owner != OwnerCCAPIO:
	case adopter != "":
		found.Report(ruleReverted, about.finding(
			fmt.Sprintf("CCAPIO has written the CRD again since %q applied it, and so still manages it", adopter),
			"leave it to CCAPIO, or upgrade OpenShift to a release whose CCAPIO honours the unmanaged list and adopt again",
		)).Severity = diag.Warning
	case status.Unmanaged:
		found.Report(ruleUnmanaged, about.finding("it is on the unmanaged list, but no adopter has recorded taking it over",
			"run the adoption again to finish it"))
	}
	return status
}
