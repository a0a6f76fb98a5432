package check

import (
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/lint"
)

// Summary is what an update adds, removes and changes, for any cluster.
type Summary struct {
	// From and To are the payloads' versions.
	From    string `json:"from"`
	To      string `json:"to"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Changed int    `json:"changed"`
	// Components has those with any difference, in order.
	Components []ComponentChanges `json:"components"`
	// Clusters is set only by [Review].
	Clusters []ClusterChanges `json:"clusters,omitempty"`
}

// ComponentChanges names one component's objects that differ.
type ComponentChanges struct {
	Name    string   `json:"name"`
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	Changed []string `json:"changed"`
	// ChangedFields has the paths that differ in each object of Changed, never their values.
	ChangedFields map[string][]string `json:"changedFields,omitempty"`
}

// ClusterChanges is what a change does to the clusters that have one of the
// profiles and one of the feature sets, under some choice of capabilities.
type ClusterChanges struct {
	Profiles    []string `json:"profiles"`
	FeatureSets []string `json:"featureSets"`
	Gain        []string `json:"gain,omitempty"`
	Lose        []string `json:"lose,omitempty"`
	Change      []string `json:"change,omitempty"`
}

func newReport(s *lint.Summary, findings []diag.Finding) *Report {
	diag.Sort(findings)
	if s == nil {
		return &Report{Findings: findings}
	}
	summary := &Summary{s.From, s.To, s.Added, s.Removed, s.Changed, []ComponentChanges{}, nil}
	for _, c := range s.Components {
		summary.Components = append(summary.Components, ComponentChanges(c))
	}
	for _, c := range s.Clusters {
		summary.Clusters = append(summary.Clusters, ClusterChanges(c))
	}
	return &Report{Findings: findings, Summary: summary}
}
