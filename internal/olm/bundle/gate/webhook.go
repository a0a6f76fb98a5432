package gate

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/olm/bundle/check"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/manifest"
)

type webhook struct {
	GenerateName            string                           `json:"generateName"`
	Type                    string                           `json:"type"`
	DeploymentName          string                           `json:"deploymentName"`
	ContainerPort           int32                            `json:"containerPort"`
	TargetPort              *intstr.IntOrString              `json:"targetPort"`
	Rules                   []admissionv1.RuleWithOperations `json:"rules"`
	ObjectSelector          *metav1.LabelSelector            `json:"objectSelector"`
	SideEffects             string                           `json:"sideEffects"`
	TimeoutSeconds          *int32                           `json:"timeoutSeconds"`
	AdmissionReviewVersions []string                         `json:"admissionReviewVersions"`
	ConversionCRDs          []string                         `json:"conversionCRDs"`
}

const conversionWebhook = "ConversionWebhook"

func (g *gate) checkWebhooks(spec *csvSpec, csv *fbc.CSVMetadata) {
	named, converted := map[string]bool{}, map[string]bool{}
	for i, w := range spec.Webhooks {
		refuse := func(key, problem, remedy string) {
			g.add(invalidWebhook, g.inSpec("webhookdefinitions", i), w.GenerateName+" "+key,
				fmt.Sprintf("the webhook %q %s", w.GenerateName, problem), remedy)
		}
		if missing := w.missingFields(); len(missing) > 0 {
			refuse("fields", "has no "+strings.Join(missing, " and no "), "add what is missing")
		}
		if named[w.GenerateName] && w.GenerateName != "" {
			refuse("name", "is defined twice", "give each webhook its own generateName")
		}
		named[w.GenerateName] = true
		if !spec.hasDeployment(w.DeploymentName) {
			refuse("deployment", fmt.Sprintf("is served by the unknown Deployment %q", w.DeploymentName),
				"set deploymentName to one of spec.install.spec.deployments")
		}
		switch w.Type {
		case "ValidatingAdmissionWebhook", "MutatingAdmissionWebhook":
			w.checkAdmission(refuse)
		case conversionWebhook:
			g.checkConversion(w, csv, refuse)
		case "":
		default:
			refuse("type", fmt.Sprintf("has the unknown type %q", w.Type),
				"use ValidatingAdmissionWebhook, MutatingAdmissionWebhook or "+conversionWebhook)
		}
		for _, mode := range csv.InstallModes {
			if len(w.ConversionCRDs) > 0 && mode.Supported && mode.Type != "AllNamespaces" {
				refuse("modes", "converts CRDs, so the bundle may support only the install mode AllNamespaces",
					"set supported: false on the other install modes")
				break
			}
		}
		for _, name := range w.ConversionCRDs {
			if converted[name] && w.Type == conversionWebhook {
				g.add(conversionTwice, g.inSpec("webhookdefinitions", i), name,
					fmt.Sprintf("the webhook %q converts %s, which another webhook converts already", w.GenerateName, name),
					"list the CRD in one webhook only")
			}
			converted[name] = converted[name] || w.Type == conversionWebhook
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

func (w webhook) checkAdmission(refuse func(key, problem, remedy string)) {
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
	if slices.ContainsFunc(w.Rules, couldLockOutOLMv0) {
		refuse("rules", "has a rule for all API groups, OLM's group or webhook configurations, which OLMv0 refuses",
			"name only the groups and resources that the operator needs to see")
	}
}

func couldLockOutOLMv0(rule admissionv1.RuleWithOperations) bool {
	onWebhooks := slices.ContainsFunc(rule.Resources, func(resource string) bool {
		return resource == "*" || strings.Contains(strings.ToLower(resource), "webhookconfiguration")
	})
	return slices.ContainsFunc(rule.APIGroups, func(group string) bool {
		return group == "*" || group == "operators.coreos.com" || group == admissionv1.GroupName && onWebhooks
	})
}

func (g *gate) checkConversion(w webhook, csv *fbc.CSVMetadata, refuse func(key, problem, remedy string)) {
	if len(w.ConversionCRDs) == 0 {
		refuse("conversionCRDs", "converts no CRD", "list the CRDs in conversionCRDs")
	}
	for _, name := range w.ConversionCRDs {
		if !slices.ContainsFunc(csv.CRDs.Owned, func(owned fbc.CRD) bool { return owned.Name == name }) {
			refuse(name, "converts "+name+", which the ClusterServiceVersion does not own",
				"list the CRD under spec.customresourcedefinitions.owned")
			continue
		}
		i := slices.IndexFunc(g.Manifests, func(m *manifest.Manifest) bool { return m.ID.Kind == render.KindCRD && m.ID.Name == name })
		if i < 0 {
			continue // rendering has reported it
		}
		m := g.Manifests[i]
		crd, err := crdcheck.Decode(m.Version(), m.JSON())
		if err != nil {
			continue // reported with the other manifests
		}
		if crd.Spec.PreserveUnknownFields {
			refuse(name, "converts "+name+", which preserves unknown fields", "set spec.preserveUnknownFields: false in the CRD")
		}
		g.checkOwnConversion(m, crd.Spec.Conversion, w)
	}
}

// checkOwnConversion reports a CRD that names a webhook besides the one that OLM will give it.
func (g *gate) checkOwnConversion(m *manifest.Manifest, own *apiextensionsv1.CustomResourceConversion, w webhook) {
	if own == nil || own.Strategy != apiextensionsv1.WebhookConverter || own.Webhook == nil || own.Webhook.ClientConfig == nil {
		return
	}
	pos, service := m.Locate("spec", "conversion"), render.ServiceName(w.DeploymentName)
	twice := fmt.Sprintf("the CRD %s defines its own conversion, and so does the webhook %q", m.ID.Name, w.GenerateName)
	if named := own.Webhook.ClientConfig.Service; named != nil && named.Name == service {
		g.add(check.As(diag.Note, conversionTwice), pos, m.ID.Name, twice,
			fmt.Sprintf("make sure that the operator is installed in the namespace %q, which the CRD names", named.Namespace))
		return
	}
	g.add(conversionTwice, pos, m.ID.Name, twice+"; during an upgrade, conversion goes to a Service that OLM does not create",
		"remove spec.conversion from the bundle's CRD or, if objects must never be written unconverted, point it at the Service "+service)
}
