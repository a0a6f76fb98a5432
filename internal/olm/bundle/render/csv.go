package render

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// csv is the part of a ClusterServiceVersion that gets installed. Upstream's
// type would bring a cluster client with it.
type csv struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		InstallModes []struct {
			Type      string `json:"type"`
			Supported bool   `json:"supported"`
		} `json:"installModes"`
		Install struct {
			Spec struct {
				Deployments        []deployment `json:"deployments"`
				Permissions        []permission `json:"permissions"`
				ClusterPermissions []permission `json:"clusterPermissions"`
			} `json:"spec"`
		} `json:"install"`
		CRDs        ownership `json:"customresourcedefinitions"`
		APIServices ownership `json:"apiservicedefinitions"`
		Webhooks    []webhook `json:"webhookdefinitions"`
	} `json:"spec"`
}

func (c *csv) installModes() []string {
	var modes []string
	for _, mode := range c.Spec.InstallModes {
		if mode.Supported {
			modes = append(modes, mode.Type)
		}
	}
	return modes
}

type ownership struct {
	Owned []struct {
		Name string `json:"name"`
	} `json:"owned"`
}

type deployment struct {
	Name   string                `json:"name"`
	Labels map[string]string     `json:"label"`
	Spec   appsv1.DeploymentSpec `json:"spec"`
}

// permission is hashed into the name of its role, so its JSON must stay as upstream's.
type permission struct {
	ServiceAccountName string              `json:"serviceAccountName"`
	Rules              []rbacv1.PolicyRule `json:"rules"`
}

// The types of webhook.
const (
	validating = "ValidatingAdmissionWebhook"
	mutating   = "MutatingAdmissionWebhook"
	conversion = "ConversionWebhook"
)

type webhook struct {
	GenerateName            string                              `json:"generateName"`
	Type                    string                              `json:"type"`
	DeploymentName          string                              `json:"deploymentName"`
	ContainerPort           int32                               `json:"containerPort"`
	TargetPort              *intstr.IntOrString                 `json:"targetPort"`
	Path                    *string                             `json:"webhookPath"`
	Rules                   []admissionv1.RuleWithOperations    `json:"rules"`
	FailurePolicy           *admissionv1.FailurePolicyType      `json:"failurePolicy"`
	MatchPolicy             *admissionv1.MatchPolicyType        `json:"matchPolicy"`
	ObjectSelector          *metav1.LabelSelector               `json:"objectSelector"`
	SideEffects             *admissionv1.SideEffectClass        `json:"sideEffects"`
	TimeoutSeconds          *int32                              `json:"timeoutSeconds"`
	AdmissionReviewVersions []string                            `json:"admissionReviewVersions"`
	ReinvocationPolicy      *admissionv1.ReinvocationPolicyType `json:"reinvocationPolicy"`
	ConversionCRDs          []string                            `json:"conversionCRDs"`
}

func (w webhook) name() string { return strings.TrimSuffix(w.GenerateName, "-") }
