package check

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/internal/olm/fbc"
)

type webhook struct {
	GenerateName            string                           `json:"generateName"`
	Type                    string                           `json:"type"`
	DeploymentName          string                           `json:"deploymentName"`
	ContainerPort           int32                            `json:"containerPort"`
	TargetPort              *intstr.IntOrString              `json:"targetPort"`
	Rules                   []admissionv1.RuleWithOperations `json:"rules"`
	ObjectSelector          *metav1.LabelSelector            `json:"objectSelector"`
	FailurePolicy           string                           `json:"failurePolicy"`
	MatchPolicy             string                           `json:"matchPolicy"`
	ReinvocationPolicy      string                           `json:"reinvocationPolicy"`
	Path                    string                           `json:"webhookPath"`
	SideEffects             string                           `json:"sideEffects"`
	TimeoutSeconds          *int32                           `json:"timeoutSeconds"`
	AdmissionReviewVersions []string                         `json:"admissionReviewVersions"`
	ConversionCRDs          []string                         `json:"conversionCRDs"`
}

const (
	conversionWebhook = "ConversionWebhook"
	mutatingWebhook   = "MutatingAdmissionWebhook"
)

// refuser reports a problem of one webhook. The problem continues a sentence about it.
type refuser func(key, problem, remedy string)

func (c *csvCheck) webhooks() {
	named, converted := map[string]bool{}, map[string]bool{}
	for i, w := range c.Spec.Webhooks {
		at := []string{"spec", "webhookdefinitions", strconv.Itoa(i)}
		refuse := func(key, problem, remedy string) {
			c.add(Problem{Rule: InvalidWebhook, Path: at, Key: w.GenerateName + " " + key,
				Message: fmt.Sprintf("the webhook %q %s", w.GenerateName, problem), Remedy: remedy})
		}
		if missing := w.missingFields(); len(missing) > 0 {
			refuse("fields", "has no "+strings.Join(missing, " and no "), "add what is missing")
		}
		if named[w.GenerateName] && w.GenerateName != "" {
			refuse("name", "is defined twice", "give each webhook its own generateName")
		}
		named[w.GenerateName] = true
		if !c.hasDeployment(w.DeploymentName) {
			refuse("deployment", fmt.Sprintf("is served by the unknown Deployment %q", w.DeploymentName), nameADeployment)
		}
		if w.ContainerPort < 0 || w.ContainerPort > math.MaxUint16 {
			refuse("containerPort", "has a containerPort that the API server refuses", "use a port between 1 and 65535")
		}
		switch w.Type {
		case "ValidatingAdmissionWebhook", mutatingWebhook:
			w.checkAdmission(refuse)
		case conversionWebhook:
			c.conversion(at, w, converted, refuse)
		case "":
		default:
			refuse("type", fmt.Sprintf("has the unknown type %q", w.Type),
				"use ValidatingAdmissionWebhook, MutatingAdmissionWebhook or "+conversionWebhook)
		}
		for _, mode := range c.Spec.InstallModes {
			if len(w.ConversionCRDs) > 0 && mode.Supported && mode.Type != fbc.AllNamespaces {
				refuse("modes", "converts CRDs, so the bundle may support only the install mode AllNamespaces",
					"set supported: false on the other install modes")
				break
			}
		}
	}
}

func (w webhook) missingFields() []string {
	var missing []string
	for _, f := range [][2]string{
		{"generateName", w.GenerateName}, {"type", w.Type}, {"sideEffects", w.SideEffects},
		{"admissionReviewVersions", strings.Join(w.AdmissionReviewVersions, "")},
	} {
		if f[1] == "" {
			missing = append(missing, f[0])
		}
	}
	return missing
}

func (w webhook) checkAdmission(refuse refuser) {
	if w.Type != mutatingWebhook {
		w.ReinvocationPolicy = "" // OLM does not pass it on
	}
	name := strings.TrimSuffix(w.GenerateName, "-")
	if name != "" && len(validation.IsFullyQualifiedName(nil, name)) > 0 {
		refuse("name", "has a name that is not a domain of at least three parts", "use a name such as vwidget.example.com")
	}
	if !slices.Contains([]string{"", "None", "NoneOnDryRun"}, w.SideEffects) {
		refuse("sideEffects", "has sideEffects "+w.SideEffects+", which the API server refuses", "use None or NoneOnDryRun")
	}
	if w.TimeoutSeconds != nil && (*w.TimeoutSeconds < 1 || *w.TimeoutSeconds > 30) {
		refuse("timeoutSeconds", "has a timeout that the API server refuses", "set timeoutSeconds between 1 and 30")
	}
	for _, field := range []struct{ name, value, either, or string }{
		{"failurePolicy", w.FailurePolicy, "Fail", "Ignore"}, {"matchPolicy", w.MatchPolicy, "Exact", "Equivalent"},
		{"reinvocationPolicy", w.ReinvocationPolicy, "Never", "IfNeeded"},
	} {
		if field.value != "" && field.value != field.either && field.value != field.or {
			refuse(field.name, fmt.Sprintf("has the %s %q, which the API server refuses", field.name, field.value),
				"use "+field.either+" or "+field.or)
		}
	}
	if w.Path != "" && !strings.HasPrefix(w.Path, "/") {
		refuse("webhookPath", "has a webhookPath that does not start with a slash, which the API server refuses", "write /"+w.Path)
	}
	versions := w.AdmissionReviewVersions
	if len(versions) > 0 && !slices.Contains(versions, "v1") && !slices.Contains(versions, "v1beta1") {
		refuse("admissionReviewVersions", "has no admissionReviewVersions that the API server knows", "add v1")
	}
	if slices.ContainsFunc(w.Rules, couldLockOutOLMv0) {
		refuse("rules", "has a rule for all API groups, OLM's group or webhook configurations, which OLMv0 refuses",
			"name only the groups and resources that the operator needs to see")
	}
	for i, rule := range w.Rules {
		if problem, remedy := refusedRule(rule); problem != "" {
			refuse("rule "+strconv.Itoa(i), "has a rule with "+problem+", which the API server refuses", remedy)
		}
	}
}

var operations = []admissionv1.OperationType{
	admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect, admissionv1.OperationAll,
}

func refusedRule(rule admissionv1.RuleWithOperations) (problem, remedy string) {
	if len(rule.APIGroups) == 0 || len(rule.APIVersions) == 0 || len(rule.Operations) == 0 || len(rule.Resources) == 0 {
		return "a missing list", "give it apiGroups, apiVersions, operations and resources"
	}
	for _, operation := range rule.Operations {
		if !slices.Contains(operations, operation) {
			return fmt.Sprintf("the operation %q", operation), "use CREATE, UPDATE, DELETE or CONNECT"
		}
	}
	return "", ""
}

func couldLockOutOLMv0(rule admissionv1.RuleWithOperations) bool {
	onWebhooks := slices.ContainsFunc(rule.Resources, func(resource string) bool {
		return resource == "*" || strings.Contains(strings.ToLower(resource), "webhookconfiguration")
	})
	return slices.ContainsFunc(rule.APIGroups, func(group string) bool {
		return group == "*" || group == "operators.coreos.com" || group == admissionv1.GroupName && onWebhooks
	})
}
