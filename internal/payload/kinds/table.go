package kinds

import (
	"reflect"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	securityv1 "github.com/openshift/api/security/v1"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	admission   = "admissionregistration.k8s.io/v1"
	flowControl = "flowcontrol.apiserver.k8s.io/v1"
	rbac        = "rbac.authorization.k8s.io/v1"
	config      = "config.openshift.io/v1"
	operator    = "operator.openshift.io/v1"
)

// paths keeps the rows short.
type paths = []string

// sharedInPods are the parts of a pod template that admission and administrators add to.
func sharedInPods(template string) paths {
	return paths{template + ".metadata", template + ".spec.tolerations", template + ".spec.nodeSelector"}
}

// typedKinds are those that the CVO has a typed handler for.
func typedKinds() []*Kind {
	roleRef := []Immutable{{Path: "roleRef.kind"}, {Path: "roleRef.name"}}
	roleGroup := object{"roleRef.apiGroup": rbacv1.GroupName} // the only value allowed, which spares a dry run
	selector := []Immutable{{Path: "spec.selector"}}
	rows := []*Kind{
		{APIVersion: "v1", Name: "Namespace", Type: reflect.TypeFor[corev1.Namespace]()},
		{APIVersion: "v1", Name: "ServiceAccount", Namespaced: true, Type: reflect.TypeFor[corev1.ServiceAccount](),
			Owned: paths{"automountServiceAccountToken"}},
		{APIVersion: "v1", Name: "ConfigMap", Namespaced: true, Type: reflect.TypeFor[corev1.ConfigMap](),
			Immutable: []Immutable{
				{Path: "data", Merged: true, Only: isSealed}, {Path: "binaryData", Merged: true, Only: isSealed},
				{Path: "immutable", Unwritten: true, Only: isSealed},
			}},
		{APIVersion: "v1", Name: "Service", Namespaced: true, Type: reflect.TypeFor[corev1.Service](),
			Owned: paths{"spec.selector", "spec.type", "spec.ports"}, Shared: paths{"spec.ports.nodePort"},
			Immutable: []Immutable{
				{Path: "spec.clusterIP", Unwritten: true, Allocated: true}, {Path: "spec.clusterIPs", Unwritten: true, Allocated: true},
			}},

		{APIVersion: rbac, Name: "Role", Namespaced: true, Type: reflect.TypeFor[rbacv1.Role](),
			Owned: paths{"rules"}},
		{APIVersion: rbac, Name: "ClusterRole", Type: reflect.TypeFor[rbacv1.ClusterRole](),
			Owned: paths{"rules", "aggregationRule"}},
		{APIVersion: rbac, Name: "RoleBinding", Namespaced: true, Type: reflect.TypeFor[rbacv1.RoleBinding](),
			Owned: paths{"subjects", "roleRef"}, Implied: roleGroup, Immutable: roleRef},
		{APIVersion: rbac, Name: "ClusterRoleBinding", Type: reflect.TypeFor[rbacv1.ClusterRoleBinding](),
			Owned: paths{"subjects", "roleRef"}, Implied: roleGroup, Immutable: roleRef},

		{APIVersion: "apiextensions.k8s.io/v1", Name: "CustomResourceDefinition",
			Type:  reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
			Owned: paths{"spec"}, Shared: paths{"spec.conversion.webhook.clientConfig.caBundle"},
			Immutable: []Immutable{{Path: "spec.scope", Default: "Namespaced"}, {Path: "spec.names.kind"}}, Health: HealthCRD},
		{APIVersion: admission, Name: "ValidatingWebhookConfiguration",
			Type:  reflect.TypeFor[admissionv1.ValidatingWebhookConfiguration](),
			Owned: paths{"webhooks"}, Shared: paths{"webhooks.clientConfig.caBundle"}},

		{APIVersion: "apps/v1", Name: "Deployment", Namespaced: true, Type: reflect.TypeFor[appsv1.Deployment](),
			Owned:  paths{"spec.replicas", "spec.selector", "spec.strategy", "spec.paused", "spec.minReadySeconds", "spec.template"},
			Shared: sharedInPods("spec.template"), Implied: object{"spec.replicas": int64(1)},
			Immutable: selector, Health: HealthDeployment},
		{APIVersion: "apps/v1", Name: "DaemonSet", Namespaced: true, Type: reflect.TypeFor[appsv1.DaemonSet](),
			Owned:  paths{"spec.selector", "spec.template"},
			Shared: sharedInPods("spec.template"), Immutable: selector},
		{APIVersion: "batch/v1", Name: "Job", Namespaced: true, Type: reflect.TypeFor[batchv1.Job](),
			Owned: paths{"spec"}, Shared: append(sharedInPods("spec.template"), "spec.selector"),
			Immutable: []Immutable{
				{Path: "spec.template.spec", Only: notSuspended},
				{Path: "spec.completionMode", Default: "NonIndexed", Unwritten: true},
				{Path: "spec.completions", Default: 1.0, Only: notIndexed},
			}, keepNested: keepUnwrittenInPod, Health: HealthJob},
		{APIVersion: "batch/v1", Name: "CronJob", Namespaced: true, Type: reflect.TypeFor[batchv1.CronJob](),
			Owned: paths{"spec"}, Shared: sharedInPods("spec.jobTemplate.spec.template")},

		{APIVersion: "image.openshift.io/v1", Name: "ImageStream", Namespaced: true, Type: reflect.TypeFor[imagev1.ImageStream](),
			Owned: paths{"spec.lookupPolicy"}},
		{APIVersion: "operators.coreos.com/v1", Name: "OperatorGroup", Namespaced: true, Type: reflect.TypeFor[operatorsv1.OperatorGroup](),
			Owned: paths{"spec"}},
		{APIVersion: "security.openshift.io/v1", Name: "SecurityContextConstraints",
			Type: reflect.TypeFor[securityv1.SecurityContextConstraints](),
			Owned: paths{
				"priority", "allowPrivilegedContainer", "defaultAddCapabilities", "requiredDropCapabilities", "allowedCapabilities",
				"allowHostDirVolumePlugin", "volumes", "allowedFlexVolumes", "allowHostNetwork", "allowHostPorts", "allowHostPID",
				"allowHostIPC", "userNamespaceLevel", "defaultAllowPrivilegeEscalation", "allowPrivilegeEscalation", "seLinuxContext",
				"runAsUser", "supplementalGroups", "fsGroup", "readOnlyRootFilesystem", "users", "groups", "seccompProfiles",
				"allowedUnsafeSysctls", "forbiddenSysctls",
			},
			Implied: object{
				"allowHostDirVolumePlugin": false, "allowHostIPC": false, "allowHostNetwork": false, "allowHostPID": false,
				"allowHostPorts": false, "allowPrivilegedContainer": false, "readOnlyRootFilesystem": false, "priority": nil,
				"allowedCapabilities": nil, "defaultAddCapabilities": nil, "requiredDropCapabilities": nil, "volumes": nil,
			}},
		{APIVersion: config, Name: "ClusterOperator", Type: reflect.TypeFor[configv1.ClusterOperator](),
			Implied: object{"spec": object{}}, Health: HealthClusterOperator},
	}
	for _, row := range rows {
		row.CVOTyped = true
	}
	return rows
}

func matchDefaults(match string) paths {
	return paths{
		match + ".matchPolicy", match + ".namespaceSelector", match + ".objectSelector",
		match + ".resourceRules.scope", match + ".excludeResourceRules.scope",
	}
}

// builtInKinds are Kubernetes' own kinds that the CVO leaves to its generic handler.
func builtInKinds() []*Kind {
	return []*Kind{
		{APIVersion: "v1", Name: "Secret", Namespaced: true, Type: reflect.TypeFor[corev1.Secret](),
			Immutable: append(sealed("data", "stringData"), Immutable{Path: "type", Default: "Opaque", KeptIfAbsent: true}),
			Defaults:  paths{"type"}},
		{APIVersion: "networking.k8s.io/v1", Name: "NetworkPolicy", Namespaced: true, Type: reflect.TypeFor[networkingv1.NetworkPolicy](),
			Owned: paths{"spec"}, Defaults: paths{"spec.policyTypes", "spec.ingress.ports.protocol", "spec.egress.ports.protocol"}},
		{APIVersion: "policy/v1", Name: "PodDisruptionBudget", Namespaced: true, Type: reflect.TypeFor[policyv1.PodDisruptionBudget](),
			Owned: paths{"spec"}},
		{APIVersion: "scheduling.k8s.io/v1", Name: "PriorityClass", Type: reflect.TypeFor[schedulingv1.PriorityClass](),
			Owned: paths{"value", "globalDefault", "description", "preemptionPolicy"},
			Immutable: []Immutable{
				{Path: "value", Default: 0.0, KeptIfAbsent: true},
				{Path: "preemptionPolicy", Default: "PreemptLowerPriority", KeptIfAbsent: true},
			},
			Defaults: paths{"preemptionPolicy"}},
		{APIVersion: flowControl, Name: "FlowSchema", Type: reflect.TypeFor[flowcontrolv1.FlowSchema](),
			Owned: paths{"spec"}, Defaults: paths{"spec.matchingPrecedence"}},
		{APIVersion: flowControl, Name: "PriorityLevelConfiguration", Type: reflect.TypeFor[flowcontrolv1.PriorityLevelConfiguration](),
			Owned: paths{"spec"},
			Defaults: paths{
				"spec.limited.nominalConcurrencyShares", "spec.limited.lendablePercent", "spec.limited.limitResponse.queuing.queues",
				"spec.limited.limitResponse.queuing.handSize", "spec.limited.limitResponse.queuing.queueLengthLimit",
				"spec.exempt.nominalConcurrencyShares", "spec.exempt.lendablePercent",
			}},
		{APIVersion: admission, Name: "ValidatingAdmissionPolicy", Type: reflect.TypeFor[admissionv1.ValidatingAdmissionPolicy](),
			Owned: paths{"spec"}, Defaults: append(matchDefaults("spec.matchConstraints"), "spec.failurePolicy")},
		{APIVersion: admission, Name: "ValidatingAdmissionPolicyBinding",
			Type:  reflect.TypeFor[admissionv1.ValidatingAdmissionPolicyBinding](),
			Owned: paths{"spec"}, Defaults: matchDefaults("spec.matchResources")},
	}
}

// earlierKinds are the beta versions of built-in kinds, which older releases ship.
func earlierKinds() []*Kind {
	betas := map[string][]string{flowControl: {"beta3", "beta2", "beta1"}, admission: {"beta1"}}
	var rows []*Kind
	for _, current := range builtInKinds() {
		for _, beta := range betas[current.APIVersion] {
			row := &Kind{APIVersion: current.APIVersion + beta, Name: current.Name, Owned: current.Owned}
			row.Type = scheme.Scheme.AllKnownTypes()[row.GVK()]
			rows = append(rows, row)
		}
	}
	return rows
}

// customKinds are the custom resources that the CVO leaves to its generic handler.
func customKinds() []*Kind {
	spec := paths{"spec"}
	return []*Kind{
		// Reconciled, because they must exist before their component's operator can run,
		// or to report that it does not.
		{APIVersion: "cloudcredential.openshift.io/v1", Name: "CredentialsRequest", Namespaced: true, Owned: spec},
		{APIVersion: "monitoring.coreos.com/v1", Name: "PrometheusRule", Namespaced: true, Owned: spec},
		{APIVersion: "monitoring.coreos.com/v1", Name: "ServiceMonitor", Namespaced: true, Owned: spec},
		{APIVersion: config, Name: "ClusterImagePolicy", Owned: spec},
		// Older releases install OLM's package server this way.
		{APIVersion: "operators.coreos.com/v1alpha1", Name: "ClusterServiceVersion", Namespaced: true, Owned: spec},

		// Reconciled, because they are fixed content that no operator manages.
		{APIVersion: "console.openshift.io/v1", Name: "ConsoleCLIDownload", Owned: spec},
		{APIVersion: "console.openshift.io/v1", Name: "ConsoleLink", Owned: spec},
		{APIVersion: "console.openshift.io/v1", Name: "ConsoleQuickStart", Owned: spec},
		{APIVersion: "machine.openshift.io/v1beta1", Name: "MachineHealthCheck", Namespaced: true, Owned: spec},
		// The migrator keeps its progress in the spec.
		{APIVersion: "migration.k8s.io/v1alpha1", Name: "StorageVersionMigration", Owned: paths{"spec.resource"}},
		// Hosted clusters reconcile this one; the rest of its spec is the administrator's.
		{APIVersion: operator, Name: "Storage"},

		// Cluster configuration: the payload seeds it, and it is then the administrator's.
		{APIVersion: config, Name: "APIServer", CreateOnly: true},
		{APIVersion: config, Name: "Authentication", CreateOnly: true},
		{APIVersion: config, Name: "Build", CreateOnly: true},
		{APIVersion: config, Name: "CRIOCredentialProviderConfig", CreateOnly: true},
		{APIVersion: config, Name: "Console", CreateOnly: true},
		{APIVersion: config, Name: "DNS", CreateOnly: true},
		{APIVersion: config, Name: "FeatureGate", CreateOnly: true},
		{APIVersion: config, Name: "Image", CreateOnly: true},
		{APIVersion: config, Name: "Infrastructure", CreateOnly: true},
		{APIVersion: config, Name: "Ingress", CreateOnly: true},
		{APIVersion: config, Name: "InsightsDataGather", CreateOnly: true},
		{APIVersion: config, Name: "Network", CreateOnly: true},
		{APIVersion: config, Name: "Node", CreateOnly: true},
		{APIVersion: config, Name: "OAuth", CreateOnly: true},
		{APIVersion: config, Name: "OperatorHub", CreateOnly: true},
		{APIVersion: config, Name: "Project", CreateOnly: true},
		{APIVersion: config, Name: "Proxy", CreateOnly: true},
		{APIVersion: config, Name: "Scheduler", CreateOnly: true},
		{APIVersion: "config.openshift.io/v1alpha1", Name: "InsightsDataGather", CreateOnly: true},
		{APIVersion: "config.openshift.io/v1alpha2", Name: "InsightsDataGather", CreateOnly: true},
		{APIVersion: "oauth.openshift.io/v1", Name: "OAuthClient", CreateOnly: true},
		{APIVersion: "helm.openshift.io/v1beta1", Name: "HelmChartRepository", CreateOnly: true},
		{APIVersion: "operators.coreos.com/v1", Name: "OLMConfig", CreateOnly: true},

		// Operators' configuration, likewise.
		{APIVersion: operator, Name: "Authentication", CreateOnly: true},
		{APIVersion: operator, Name: "CSISnapshotController", CreateOnly: true},
		{APIVersion: operator, Name: "CloudCredential", CreateOnly: true},
		{APIVersion: operator, Name: "Config", CreateOnly: true},
		{APIVersion: operator, Name: "Console", CreateOnly: true},
		{APIVersion: operator, Name: "Etcd", CreateOnly: true},
		{APIVersion: operator, Name: "InsightsOperator", CreateOnly: true},
		{APIVersion: operator, Name: "KubeAPIServer", CreateOnly: true},
		{APIVersion: operator, Name: "KubeControllerManager", CreateOnly: true},
		{APIVersion: operator, Name: "KubeScheduler", CreateOnly: true},
		{APIVersion: operator, Name: "KubeStorageVersionMigrator", CreateOnly: true},
		{APIVersion: operator, Name: "MachineConfiguration", CreateOnly: true},
		{APIVersion: operator, Name: "OLM", CreateOnly: true},
		{APIVersion: operator, Name: "OpenShiftAPIServer", CreateOnly: true},
		{APIVersion: operator, Name: "OpenShiftControllerManager", CreateOnly: true},
		{APIVersion: operator, Name: "ServiceCA", CreateOnly: true},
		{APIVersion: "operator.openshift.io/v1alpha1", Name: "OLM", CreateOnly: true},
		{APIVersion: "operator.openshift.io/v1alpha1", Name: "ClusterAPI", CreateOnly: true},
		{APIVersion: "operator.openshift.io/v1alpha1", Name: "ClusterVersionOperator", CreateOnly: true},
	}
}
