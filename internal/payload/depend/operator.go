package depend

import (
	"slices"
	"strings"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// stem is what the names of a ClusterOperator and its Deployment have in
// common: "dns" for "dns", "dns-operator" and "cluster-dns-operator".
func stem(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(name, "cluster-"), "-operator")
}

// deploymentsOf returns the Deployments that may report the status of a ClusterOperator. No field says
// which does. It is sure only of one that is named after it, or that is its only companion in a node.
func (x *Index) deploymentsOf(operator *payload.Manifest) (deployments []*payload.Manifest, sure bool) {
	beside := func(m *payload.Manifest) bool { return m.Level == operator.Level && m.Component == operator.Component }
	named := x.operators[stem(operator.ID.Name)]
	own := keep(x.workloadsOf[operator.Component], func(m *payload.Manifest) bool { return isDeployment(m.ID) })
	alone := operator.Level != "" && isOneObject(keep(x.statusesOf[operator.Component], beside))
	for _, guess := range []struct {
		candidates []*payload.Manifest
		sure       bool
	}{
		{keep(keep(named, isOperator), beside), true},
		{keep(named, isOperator), true},
		{keep(keep(own, isOperator), beside), alone},
		{keep(named, beside), true},
		{keep(own, beside), alone},
		{keep(named, func(m *payload.Manifest) bool { return m.Component == operator.Component }), true},
		{own, false},
	} {
		if len(guess.candidates) > 0 {
			return guess.candidates, guess.sure && isOneObject(guess.candidates)
		}
	}
	return nil, false
}

// isOperator tells an operator's Deployment from that of its operand.
func isOperator(m *payload.Manifest) bool { return strings.HasSuffix(m.ID.Name, "-operator") }

func keep(list []*payload.Manifest, wanted func(*payload.Manifest) bool) []*payload.Manifest {
	return slices.DeleteFunc(slices.Clone(list), func(m *payload.Manifest) bool { return !wanted(m) })
}

// isOneObject goes by name, since the variant for a hosted control plane has another namespace or none.
func isOneObject(variants []*payload.Manifest) bool {
	return !slices.ContainsFunc(variants, func(m *payload.Manifest) bool { return m.ID.Name != variants[0].ID.Name })
}

// operatorWaits returns what must be on the cluster before a ClusterOperator can become Available.
func (x *Index) operatorWaits(operator *payload.Manifest) []Wait {
	var waits []Wait
	deployments, sure := x.deploymentsOf(operator)
	// Of several, those that come first are the likely ones. Only if there is none does the operator surely come late.
	earlier := keep(deployments, func(m *payload.Manifest) bool { return x.position[m] < x.position[operator] })
	if len(earlier) > 0 && !isOneObject(deployments) {
		deployments = earlier
	}
	for _, deployment := range deployments {
		waits = append(waits, Wait{Needed: deployment.ID, Reason: Operator, Doubtful: !sure})
		for _, w := range x.Waits(deployment) {
			if w.Reason == Account || w.Reason == Startup || w.Reason == Permission {
				waits = append(waits, w.through(deployment, !sure))
			}
		}
	}
	for _, m := range x.workloadsOf[operator.Component] {
		if m.Level != operator.Level || slices.Contains(deployments, m) {
			continue
		}
		for _, w := range x.Waits(m) {
			if w.Reason == Startup && isCredentialsRequest(w.Needed) {
				waits = append(waits, w.through(m, true))
			}
		}
	}
	return append(waits, x.configurationWaits(operator)...)
}

// configurationWaits returns the operator's own resource in operator.openshift.io, and its CRD, as far as
// the ClusterOperator names them. Most operators do nothing without it, but some create it themselves.
func (x *Index) configurationWaits(operator *payload.Manifest) []Wait {
	var fields struct {
		Status struct {
			Related []struct {
				Group    string `json:"group"`
				Resource string `json:"resource"`
				Name     string `json:"name"`
			} `json:"relatedObjects"`
		} `json:"status"`
	}
	_ = operator.Decode(&fields)
	var waits []Wait
	for _, related := range fields.Status.Related {
		crd := ids.CRD(related.Resource, related.Group)
		if related.Group != "operator.openshift.io" || x.providers[crd] == nil {
			continue
		}
		waits = append(waits, Wait{Needed: crd, Reason: Operator, Doubtful: true})
		for kind, variants := range x.crds {
			if variants[0].Manifest.ID == crd && related.Name != "" {
				resource := manifest.ID{Group: kind.Group, Kind: kind.Kind, Name: related.Name}
				waits = append(waits, Wait{Needed: resource, Reason: Operator, Doubtful: true})
			}
		}
	}
	return waits
}
