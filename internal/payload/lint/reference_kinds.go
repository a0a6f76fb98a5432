package lint

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// referenceKind is one way in which a manifest names another object.
type referenceKind struct {
	// effect says what comes of the object's absence.
	effect string
	// everywhere reports that each cluster which gets the manifest needs the object. It is
	// false for a reference that does no harm alone, and for those that missing-dependency judges.
	everywhere bool
	// usual reports whether this component can be expected to define the object itself. It is nil if never.
	usual func(*definitions, *payload.Manifest, reference) bool
}

// The table of references by name. Those by label are in selector.go.
var (
	podAccount     = &referenceKind{"its pods cannot be created", false, (*definitions).usualAccount}
	podData        = &referenceKind{"its pods cannot start", true, (*definitions).usualData}
	podClass       = &referenceKind{"its pods cannot be created", true, nil}
	grantee        = &referenceKind{"the permissions go to nobody", true, (*definitions).usualSubject}
	grantedRole    = &referenceKind{"the binding grants nothing", false, (*definitions).usualRole}
	webhookService = &referenceKind{"the webhook cannot be called", true, (*definitions).usualService}
	boundPolicy    = &referenceKind{"the binding has no effect", true, (*definitions).always}
	flowLevel      = &referenceKind{"the FlowSchema is ignored", true, nil}
	flowSubject    = &referenceKind{"the FlowSchema does not match its requests", false, nil}
	ownNamespace   = &referenceKind{"it cannot be created", false, nil}
	otherNamespace = &referenceKind{"the field has no effect", false, nil}
)

// reference is a field that names an object.
type reference struct {
	kind   *referenceKind
	target manifest.ID
	path   kinds.Path
}

type references []reference

func (r *references) add(kind *referenceKind, target manifest.ID, path ...string) {
	if target.Name != "" {
		*r = append(*r, reference{kind, target, path})
	}
}

func coreID(kind, namespace, name string) manifest.ID {
	return manifest.ID{Kind: kind, Namespace: namespace, Name: name}
}

const (
	admissionGroup = "admissionregistration.k8s.io"
	flowGroup      = "flowcontrol.apiserver.k8s.io"
	securityGroup  = "security.openshift.io"
	priorityGroup  = "scheduling.k8s.io"
	sccKind        = "SecurityContextConstraints"
)

// referencesOf leaves a malformed manifest to the rules on fields. The pod is that of m, if any.
func referencesOf(m *payload.Manifest, pod *workload.Pod) []reference {
	var r references
	r.add(ownNamespace, coreID("Namespace", "", m.ID.Namespace), "metadata", "namespace")
	switch kind := m.ID.Kind; {
	case pod != nil:
		r.ofPod(pod)
	case m.ID.Group == rbacGroup && strings.HasSuffix(kind, "Binding"):
		r.ofBinding(m)
	case m.ID.Group == admissionGroup:
		r.ofAdmission(m)
	case ids.IsCRD(m.ID):
		r.ofConversion(m)
	case m.ID.Group == flowGroup && kind == "FlowSchema":
		r.ofFlowSchema(m)
	case m.ID.Group == securityGroup && kind == sccKind:
		var scc struct {
			Users []string `json:"users"`
		}
		_ = m.Decode(&scc)
		for i, user := range scc.Users {
			r.add(grantee, accountOfUser(user), "users", strconv.Itoa(i))
		}
	case kind == "CredentialsRequest":
		r.add(otherNamespace, coreID("Namespace", "", requestedSecret(m).Namespace), "spec", "secretRef", "namespace")
	}
	return r
}

func (r *references) ofPod(pod *workload.Pod) {
	for _, required := range pod.Requires() {
		kind := podData
		if required.ID.Kind == "ServiceAccount" {
			kind = podAccount
		}
		r.add(kind, required.ID, required.Path...)
	}
	const requiredSCC = "openshift.io/required-scc"
	r.add(podClass, manifest.ID{Group: priorityGroup, Kind: "PriorityClass", Name: pod.Spec.PriorityClassName}, pod.At("spec", "priorityClassName")...)
	r.add(podClass, manifest.ID{Group: securityGroup, Kind: sccKind, Name: pod.Annotations[requiredSCC]}, pod.At("metadata", "annotations", requiredSCC)...)
}

func (r *references) ofBinding(m *payload.Manifest) {
	var binding rbacv1.RoleBinding
	if m.Decode(&binding) != nil {
		return
	}
	role := manifest.ID{Group: rbacGroup, Kind: binding.RoleRef.Kind, Name: binding.RoleRef.Name}
	if role.Kind == "Role" {
		role.Namespace = m.ID.Namespace
	}
	r.add(grantedRole, role, "roleRef", "name")
	for i, subject := range binding.Subjects {
		account := accountOfUser(subject.Name)
		if subject.Kind == rbacv1.ServiceAccountKind {
			account = coreID(subject.Kind, cmp.Or(subject.Namespace, m.ID.Namespace), subject.Name)
		}
		r.add(grantee, account, "subjects", strconv.Itoa(i), "name")
	}
}

// accountOfUser returns the ServiceAccount that has the given user name, or else nothing.
func accountOfUser(user string) manifest.ID {
	rest, isAccount := strings.CutPrefix(user, "system:serviceaccount:")
	namespace, name, _ := strings.Cut(rest, ":")
	if !isAccount {
		return manifest.ID{}
	}
	return coreID("ServiceAccount", namespace, name)
}

type webhookClient struct {
	ClientConfig struct {
		Service admissionv1.ServiceReference `json:"service"`
	} `json:"clientConfig"`
}

func (r *references) ofWebhook(webhook webhookClient, at ...string) {
	service := webhook.ClientConfig.Service
	r.add(webhookService, coreID("Service", service.Namespace, service.Name), slices.Concat(at, []string{"clientConfig", "service", "name"})...)
}

func (r *references) ofAdmission(m *payload.Manifest) {
	var object struct {
		Webhooks []webhookClient `json:"webhooks"`
		Spec     struct {
			PolicyName string `json:"policyName"`
		} `json:"spec"`
	}
	_ = m.Decode(&object)
	for i, webhook := range object.Webhooks {
		r.ofWebhook(webhook, "webhooks", strconv.Itoa(i))
	}
	policy := manifest.ID{Group: admissionGroup, Kind: strings.TrimSuffix(m.ID.Kind, "Binding"), Name: object.Spec.PolicyName}
	r.add(boundPolicy, policy, "spec", "policyName")
}

func (r *references) ofConversion(m *payload.Manifest) {
	if !bytes.Contains(m.JSON(), []byte(`"conversionReviewVersions"`)) {
		return
	}
	var crd struct {
		Spec struct {
			Conversion struct {
				Webhook webhookClient `json:"webhook"`
			} `json:"conversion"`
		} `json:"spec"`
	}
	_ = m.Decode(&crd)
	r.ofWebhook(crd.Spec.Conversion.Webhook, "spec", "conversion", "webhook")
}

func (r *references) ofFlowSchema(m *payload.Manifest) {
	var schema flowcontrolv1.FlowSchema
	_ = m.Decode(&schema)
	level := manifest.ID{Group: flowGroup, Kind: "PriorityLevelConfiguration", Name: schema.Spec.PriorityLevelConfiguration.Name}
	r.add(flowLevel, level, "spec", "priorityLevelConfiguration", "name")
	for i, rule := range schema.Spec.Rules {
		for j, subject := range rule.Subjects {
			if account := subject.ServiceAccount; account != nil && account.Name != flowcontrolv1.NameAll {
				r.add(flowSubject, coreID("ServiceAccount", account.Namespace, account.Name),
					"spec", "rules", strconv.Itoa(i), "subjects", strconv.Itoa(j), "serviceAccount", "name")
			}
		}
	}
}

func requestedSecret(m *payload.Manifest) manifest.ID {
	var request struct {
		Spec struct {
			SecretRef manifest.ID `json:"secretRef"`
		} `json:"spec"`
	}
	_ = m.Decode(&request)
	return coreID("Secret", request.Spec.SecretRef.Namespace, request.Spec.SecretRef.Name)
}

const servingCertKey = "service.beta.openshift.io/serving-cert-secret-name"

// secretsMadeFor returns the Secrets that the service CA or the credential operator makes because of m.
func secretsMadeFor(m *payload.Manifest) []manifest.ID {
	if m.ID.Kind == "CredentialsRequest" {
		return []manifest.ID{requestedSecret(m)}
	}
	var secrets []manifest.ID
	for _, key := range []string{servingCertKey, "service.alpha.openshift.io/serving-cert-secret-name"} {
		if name := m.Annotations[key]; name != "" && m.ID.Kind == "Service" {
			secrets = append(secrets, coreID("Secret", m.ID.Namespace, name))
		}
	}
	return slices.Compact(secrets)
}

// inEveryNamespace has the names of the objects that controllers make in each namespace, by kind.
var inEveryNamespace = map[string][]string{
	"ServiceAccount": {"default", "builder", "deployer"},
	"ConfigMap":      {"kube-root-ca.crt", "openshift-service-ca.crt"},
}

// wellKnown returns objects that components often name, and that no payload needs to define.
func wellKnown() []manifest.ID {
	var ids []manifest.ID
	add := func(group, kind, namespace string, names ...string) {
		for _, name := range names {
			ids = append(ids, manifest.ID{Group: group, Kind: kind, Namespace: namespace, Name: name})
		}
	}
	add("", "Namespace", "", "default", "kube-system", "kube-public", "openshift", "openshift-monitoring")
	add("", "Namespace", "", depend.PlatformNamespaces()...)
	add("", "ServiceAccount", "openshift-monitoring", "prometheus-k8s")
	add("", "Service", "default", "kubernetes")
	add(rbacGroup, "Role", "kube-system", "extension-apiserver-authentication-reader")
	add(rbacGroup, "ClusterRole", "", "cluster-admin", "admin", "edit", "view", "system:auth-delegator",
		"basic-user", "cluster-debugger", "cluster-reader", "cluster-status", "self-access-reviewer", "self-provisioner", "storage-admin", "sudoer",
		"registry-admin", "registry-editor", "registry-viewer", "cluster-monitoring-view", "monitoring-edit", "monitoring-rules-edit", "monitoring-rules-view")
	add(rbacGroup, "Role", "openshift-monitoring", "cluster-monitoring-metrics-api", "monitoring-alertmanager-edit", "monitoring-alertmanager-view")
	add(priorityGroup, "PriorityClass", "", "system-cluster-critical", "system-node-critical", "openshift-user-critical")
	add(flowGroup, "PriorityLevelConfiguration", "", "exempt", "global-default", "leader-election", "workload-high", "workload-low")
	add(securityGroup, sccKind, "", "anyuid", "hostaccess", "hostmount-anyuid", "hostnetwork", "hostnetwork-v2", "nonroot", "nonroot-v2",
		"privileged", "restricted", "restricted-v2")
	return ids
}
