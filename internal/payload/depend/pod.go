package depend

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// What is malformed in the manifests read here is left to the rules on fields.

func (x *Index) pod(m *payload.Manifest) *workload.Pod {
	if x.pods[m] == nil {
		x.pods[m] = workload.PodOf(m.Manifest)
	}
	return x.pods[m]
}

func (x *Index) addWorkload(m *payload.Manifest) bool {
	if !workload.Is(m.ID) {
		return false
	}
	x.workloadsIn[m.ID.Namespace] = append(x.workloadsIn[m.ID.Namespace], m)
	x.workloadsOf[m.Component] = append(x.workloadsOf[m.Component], m)
	if isDeployment(m.ID) {
		x.operators[stem(m.ID.Name)] = append(x.operators[stem(m.ID.Name)], m)
	}
	return true
}

type binding struct {
	manifest *payload.Manifest
	role     manifest.ID
	// accounts are the ServiceAccounts among its subjects.
	accounts []manifest.ID
}

func readBinding(m *payload.Manifest) binding {
	var fields struct {
		RoleRef  rbacv1.RoleRef   `json:"roleRef"`
		Subjects []rbacv1.Subject `json:"subjects"`
	}
	_ = m.Decode(&fields)
	role := manifest.ID{Group: rbacv1.GroupName, Kind: fields.RoleRef.Kind, Name: fields.RoleRef.Name}
	if role.Kind == "Role" {
		role.Namespace = m.ID.Namespace
	}
	b := binding{manifest: m, role: role}
	for _, subject := range fields.Subjects {
		if account, is := accountOf(subject, m.ID.Namespace); is {
			b.accounts = append(b.accounts, account)
		}
	}
	return b
}

// accountOf reads a subject that is one ServiceAccount, be it under its user name.
func accountOf(subject rbacv1.Subject, namespace string) (manifest.ID, bool) {
	account := manifest.ID{Kind: rbacv1.ServiceAccountKind, Namespace: cmp.Or(subject.Namespace, namespace), Name: subject.Name}
	if rest, is := strings.CutPrefix(subject.Name, "system:serviceaccount:"); is && subject.Kind == rbacv1.UserKind {
		account.Namespace, account.Name, is = strings.Cut(rest, ":")
		return account, is
	}
	return account, subject.Kind == rbacv1.ServiceAccountKind
}

func (x *Index) addBinding(m *payload.Manifest) bool {
	if !ids.IsBinding(m.ID) {
		return false
	}
	b := readBinding(m)
	for _, account := range b.accounts {
		x.bindings[account] = append(x.bindings[account], b)
	}
	return true
}

func isCredentialsRequest(id manifest.ID) bool {
	return id.Group == "cloudcredential.openshift.io" && id.Kind == "CredentialsRequest"
}

// addMaker records a manifest for which an operator makes a Secret.
func (x *Index) addMaker(m *payload.Manifest) bool {
	secret := manifest.ID{Kind: "Secret", Namespace: m.ID.Namespace}
	switch {
	case isCredentialsRequest(m.ID):
		var request struct {
			Spec struct {
				SecretRef manifest.ID `json:"secretRef"`
			} `json:"spec"`
		}
		_ = m.Decode(&request)
		secret.Namespace, secret.Name = request.Spec.SecretRef.Namespace, request.Spec.SecretRef.Name
	case m.ID.Group == "" && m.ID.Kind == "Service":
		secret.Name = cmp.Or(m.Annotations["service.beta.openshift.io/serving-cert-secret-name"],
			m.Annotations["service.alpha.openshift.io/serving-cert-secret-name"])
	}
	if secret.Name != "" {
		x.makers[secret] = append(x.makers[secret], m)
	}
	return secret.Name != ""
}

// podWaits returns what the pods of a workload need in order to start and to work.
func (x *Index) podWaits(m *payload.Manifest) []Wait {
	pod := x.pod(m)
	var waits []Wait
	certain := pod.Requires()
	for i, required := range slices.Concat(certain, pod.Unmounted()) {
		reason := Startup
		if required.ID.Kind == rbacv1.ServiceAccountKind {
			reason = Account
		}
		waits = append(waits, Wait{Needed: required.ID, Reason: reason, Doubtful: i >= len(certain)})
		if x.providers[required.ID] != nil {
			continue
		}
		// The Secret can also come from elsewhere, as credentials do that an administrator supplies.
		for _, maker := range x.makers[required.ID] {
			waits = append(waits, Wait{Needed: maker.ID, Reason: Startup, Via: []*payload.Manifest{maker}, Doubtful: true})
		}
	}
	if name := pod.Spec.PriorityClassName; name != "" {
		waits = append(waits, Wait{Needed: manifest.ID{Group: "scheduling.k8s.io", Kind: "PriorityClass", Name: name}, Reason: Startup})
	}
	if name := pod.Annotations["openshift.io/required-scc"]; name != "" { // the installer makes the usual ones
		constraints := manifest.ID{Group: "security.openshift.io", Kind: "SecurityContextConstraints", Name: name}
		waits = append(waits, Wait{Needed: constraints, Reason: Startup, Doubtful: true})
	}
	account := manifest.ID{Kind: rbacv1.ServiceAccountKind, Namespace: m.ID.Namespace, Name: pod.ServiceAccount()}
	for _, b := range x.bindings[account] {
		for _, needed := range []manifest.ID{x.crds.Identity(b.manifest), b.role} {
			waits = append(waits, Wait{
				Needed: needed, Reason: Permission, Via: []*payload.Manifest{b.manifest}, Doubtful: true, account: account,
			})
		}
	}
	return waits
}

// through returns w as the wait of a manifest that needs via.
func (w Wait) through(via *payload.Manifest, doubtful bool) Wait {
	w.Via, w.Doubtful = slices.Concat([]*payload.Manifest{via}, w.Via), w.Doubtful || doubtful
	return w
}
