package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/payload"
)

var droppedMetadata = checker[*update]{
	diag.Rule{ID: "dropped-metadata", Severity: diag.Warning,
		Doc: "A label or annotation is gone from a manifest or its pod template, but updated clusters keep it, since the " +
			"CVO only adds and overwrites them. It is a warning where Kubernetes or OpenShift acts on the key or a selector in the release does, and " +
			"otherwise a note. The CVO's own annotations and create-only objects are left out."},
	func(u *update) {
		var found causes
		selectors := sync.OnceValue(u.after.selectors)
		for _, c := range u.changes {
			if !c.rewrites() {
				continue
			}
			dropped := droppedKeys(c)
			if len(dropped) == 0 || u.replacesMetadata(c) {
				continue
			}
			for _, d := range dropped {
				f := c.finding("", "nothing, if it does no harm; otherwise keep the key with a harmless value, or have the operator remove it")
				f.Severity, f.Pos, f.Object = diag.Note, c.after.Locate(d.section...), c.id.String()+" "+d.section.Child(d.key).String()
				problem := fmt.Sprintf("the %s %s was dropped, but updated clusters keep it, because the CVO never removes one", d.what(), d.key)
				if d.hasEffect(c.after) || d.isSelected(c.after, selectors()) {
					f.Severity, f.Remedy = diag.Warning, "keep the key with "+d.neutralValue()+", or have the operator remove it"
					problem += "; they will behave differently from new clusters"
				}
				found.addAbout(f, ids.Short(c.id), problem)
			}
		}
		found.reportTo(u.report)
	},
}

// droppedKey is a label or annotation that only the old manifest has.
type droppedKey struct {
	// section leads to the labels or annotations.
	section    kinds.Path
	key, value string
}

func (d droppedKey) what() string {
	what := strings.TrimSuffix(d.section[len(d.section)-1], "s")
	if len(d.section) > 2 {
		return "pod " + what
	}
	return what
}

// offWhenEmpty has the starts of the active keys for which an empty value is as good as none. Others refuse
// that value, as the pod security labels do, or take it to mean something, as a node selector does.
var offWhenEmpty = []string{
	"openshift.io/run-level", "openshift.io/cluster-monitoring", "openshift.io/required-scc", "rbac.authorization.k8s.io/aggregate-to-",
	"config.openshift.io/inject-trusted-cabundle", "service.alpha.openshift.io/", "service.beta.openshift.io/",
}

// neutralValue says with which value a key that has an effect is to be kept.
func (d droppedKey) neutralValue() string {
	if slices.ContainsFunc(offWhenEmpty, func(start string) bool { return strings.HasPrefix(d.key, start) }) {
		return "an empty value"
	}
	return "a valid value that all clusters are to have"
}

func droppedKeys(c change) []droppedKey {
	var dropped []droppedKey
	compare := func(section kinds.Path, before, after map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if _, kept := after[key]; !kept && !readByCVO(key) {
				dropped = append(dropped, droppedKey{section, key, before[key]})
			}
		}
	}
	compare(kinds.Path{"metadata", "labels"}, labelsOf(c.before), labelsOf(c.after))
	compare(kinds.Path{"metadata", "annotations"}, c.before.Annotations, c.after.Annotations)
	if was, now := workload.PodOf(c.before.Manifest), workload.PodOf(c.after.Manifest); was != nil && !now.Malformed && !kinds.IsGeneric(c.after) {
		compare(now.At("metadata", "labels"), was.Labels, now.Labels)
		compare(now.At("metadata", "annotations"), was.Annotations, now.Annotations)
	}
	return dropped
}

// selectors returns those of the release by their namespace, with those for all namespaces under "".
func (r *release) selectors() map[string][]*selector {
	byNamespace := map[string][]*selector{}
	for _, m := range filter(r.Manifests, creates) {
		s := selectorOf(m)
		if s == nil {
			continue
		}
		if s.namespaces == nil {
			byNamespace[""] = append(byNamespace[""], s)
		}
		for _, namespace := range s.namespaces {
			byNamespace[namespace] = append(byNamespace[namespace], s)
		}
	}
	return byNamespace
}

// isSelected reports a label of a pod or a Service that decides whether one of the selectors matches it.
func (d droppedKey) isSelected(m *payload.Manifest, selectors map[string][]*selector) bool {
	var of string
	var have labels.Set
	switch {
	case d.what() == "pod label":
		of, have = "pod", workload.PodOf(m.Manifest).Labels
	case d.what() == "label" && m.ID.Kind == "Service":
		of, have = "Service", labelsOf(m)
	}
	kept := labels.Merge(have, labels.Set{d.key: d.value})
	return slices.ContainsFunc(slices.Concat(selectors[m.ID.Namespace], selectors[""]), func(s *selector) bool {
		return s.of == of && s.Matches(kept) != s.Matches(have)
	})
}

// labelsOf leaves a malformed manifest to the rules on fields.
func labelsOf(m *payload.Manifest) map[string]string {
	var object struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}
	_ = m.Decode(&object)
	return object.Metadata.Labels
}

// readByCVO reports a key that has its effect in the manifest, and none on the object.
func readByCVO(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return strings.HasSuffix("."+domain, ".release.openshift.io") ||
		key == annotation.CapabilityKey || key == kinds.InjectProxyKey || key == "config.openshift.io/inject-tls"
}

// replacesMetadata reports that the generic handler rewrites the object, labels and annotations included.
// It does so for any other difference, and for one that the server brings about.
func (u *update) replacesMetadata(c change) bool {
	if !kinds.IsGeneric(c.after) {
		return false
	}
	if slices.ContainsFunc(kinds.ChangedFields(c.before, c.after), func(field string) bool {
		return field != "apiVersion" && !strings.HasPrefix(field, "metadata")
	}) {
		return true
	}
	if row := kinds.Lookup(kinds.GVKOf(c.after)); row != nil && row.Type != nil {
		return len(row.Rewrites(c.after)) > 0
	}
	cluster := u.after.Resolve(*c.witness)
	return slices.ContainsFunc(u.after.crds.Of(c.after), func(crd *kinds.CRD) bool {
		_, rewrites := crd.Check(c.after)
		return cluster.Includes(crd.Manifest) && len(rewrites) > 0
	})
}

// activeKeys has the starts of the keys that Kubernetes or OpenShift acts on, by the kind that bears them.
var activeKeys = map[string][]string{
	"Namespace": {
		"openshift.io/run-level", "openshift.io/cluster-monitoring", "openshift.io/user-monitoring", "openshift.io/node-selector",
		"openshift.io/sa.scc.", "pod-security.kubernetes.io/", "security.openshift.io/", "workload.openshift.io/allowed",
		"network.openshift.io/policy-group", "policy-group.network.openshift.io/", "scheduler.alpha.kubernetes.io/", "k8s.ovn.org/",
	},
	"ClusterRole":        {"rbac.authorization.kubernetes.io/autoupdate"},
	"ClusterRoleBinding": {"rbac.authorization.kubernetes.io/autoupdate"},
	"ConfigMap":          {"config.openshift.io/inject-trusted-cabundle", "console.openshift.io/"},
	"Service":            {"service.kubernetes.io/", "service.beta.kubernetes.io/"},
	"ServiceAccount":     {"serviceaccounts.openshift.io/", "kubernetes.io/enforce-mountable-secrets"},
	"ServiceMonitor":     {"monitoring.openshift.io/collection-profile"},
	"PrometheusRule":     {"openshift.io/prometheus-rule-evaluation-scope"},
	"StorageClass":       {"storageclass.kubernetes.io/"},
	"pod": {
		"openshift.io/required-scc", "target.workload.openshift.io/", "cluster-autoscaler.kubernetes.io/", "k8s.v1.cni.cncf.io/",
		"container.apparmor.security.beta.kubernetes.io/", "io.kubernetes.cri-o.",
	},
	"": {"service.alpha.openshift.io/", "service.beta.openshift.io/"},
}

func (d droppedKey) hasEffect(m *payload.Manifest) bool {
	bearer := m.ID.Kind
	if len(d.section) > 2 {
		bearer = "pod"
	}
	switch {
	case d.key == "openshift.io/node-selector": // an empty one overrides the cluster's default
	case d.value == "", strings.HasSuffix(d.key, "/autoupdate") && d.value == "true":
		return false
	case bearer == "ClusterRole" && strings.Contains(d.key, "/aggregate-to-"):
		return d.value == "true"
	case strings.HasPrefix(d.key, "service.alpha.") && m.Annotations[strings.Replace(d.key, "alpha", "beta", 1)] == d.value:
		return false
	}
	return slices.ContainsFunc(slices.Concat(activeKeys[bearer], activeKeys[""]), func(start string) bool { return strings.HasPrefix(d.key, start) })
}
