package render

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/purser/purser/internal/olm/bundle/csvinstall"
	"github.com/purser/purser/internal/olm/fbc"
)

// csv is the part of a ClusterServiceVersion that gets installed. Upstream's
// type would bring a cluster client with it.
type csv struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		InstallModes []fbc.InstallMode `json:"installModes"`
		Install      struct {
			Spec csvinstall.Spec `json:"spec"`
		} `json:"install"`
		CRDs        ownership `json:"customresourcedefinitions"`
		APIServices ownership `json:"apiservicedefinitions"`
		Webhooks    []webhook `json:"webhookdefinitions"`
	} `json:"spec"`
}

func (c *csv) installModes() []string { return fbc.SupportedModes(c.Spec.InstallModes) }

type ownership struct {
	Owned []struct {
		Name string `json:"name"`
	} `json:"owned"`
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
