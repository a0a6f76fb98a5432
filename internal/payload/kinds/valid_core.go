package kinds

import (
	"regexp"
	"slices"

	"github.com/purser/purser/payload"
)

var podSecurityVersion = regexp.MustCompile(`^(latest|v1\.(0|[1-9]\d*))$`)

// podSecurity checks the labels of a Namespace that the server's pod security admission reads.
func (r *refusals) podSecurity(labels map[string]string) {
	for _, mode := range []string{"audit", "enforce", "warn"} {
		key := "pod-security.kubernetes.io/" + mode
		if level, set := labels[key]; set && !slices.Contains([]string{"privileged", "baseline", "restricted"}, level) {
			r.add(Path{"metadata", "labels", key}, "must be privileged, baseline or restricted")
		}
		if version, set := labels[key+"-version"]; set && !podSecurityVersion.MatchString(version) {
			r.add(Path{"metadata", "labels", key + "-version"}, "must be latest, or a version such as v1.30")
		}
	}
}

func (r *refusals) clusterOperator(m *payload.Manifest) {
	if at := (Path{"status", "versions"}); IsEmptyAt(m, at) {
		r.by(ByCVO, at, "must list the versions to wait for")
	}
}
