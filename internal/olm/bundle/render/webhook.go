package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/purser/purser/internal/olm/bundle/csvinstall"
	"github.com/purser/purser/manifest"
)

func (r *renderer) webhooksOf(deployment string) []webhook {
	return slices.DeleteFunc(slices.Clone(r.csv.Spec.Webhooks), func(w webhook) bool {
		return w.DeploymentName != deployment
	})
}

func (w webhook) port() int32 { return cmp.Or(w.ContainerPort, 443) }

func serviceName(deployment string) string {
	return withSuffix(strings.ReplaceAll(deployment, ".", "-"), "service")
}

func withSuffix(base, suffix string) string {
	return base[:min(len(base), maxNameLength-len(suffix)-1)] + "-" + suffix
}

func (r *renderer) addWebhooks() {
	for _, d := range r.csv.Spec.Install.Spec.Deployments {
		webhooks := r.webhooksOf(d.Name)
		if len(webhooks) == 0 {
			continue
		}
		r.addService(d, webhooks)
		r.addCertificate(d.Name)
		for _, w := range webhooks {
			if w.Type == conversion {
				r.addConversion(w)
			} else {
				r.addAdmission(w)
			}
		}
	}
}

func (r *renderer) addService(d csvinstall.Deployment, webhooks []webhook) {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Name: serviceName(d.Name), Namespace: r.opts.Namespace, Annotations: r.serviceAnnotations(d.Name),
		},
	}
	if d.Spec.Selector != nil {
		service.Spec.Selector = d.Spec.Selector.MatchLabels
	}
	var ports []corev1.ServicePort
	for _, w := range webhooks {
		target := cmp.Or(w.TargetPort, new(intstr.FromInt32(w.port())))
		ports = append(ports, corev1.ServicePort{Name: strconv.Itoa(int(w.port())), Port: w.port(), TargetPort: *target})
	}
	slices.SortStableFunc(ports, func(a, b corev1.ServicePort) int { return cmp.Compare(a.Port, b.Port) })
	service.Spec.Ports = slices.Compact(ports)
	r.generate("Service", service)
}

func (r *renderer) addAdmission(w webhook) {
	hook := admissionv1.MutatingWebhook{
		Name: w.name(),
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{
			Namespace: r.opts.Namespace, Name: serviceName(w.DeploymentName), Path: w.Path, Port: new(w.port()),
		}},
		Rules:                   w.Rules,
		FailurePolicy:           w.FailurePolicy,
		MatchPolicy:             w.MatchPolicy,
		ObjectSelector:          w.ObjectSelector,
		SideEffects:             w.SideEffects,
		TimeoutSeconds:          w.TimeoutSeconds,
		AdmissionReviewVersions: w.AdmissionReviewVersions,
	}
	if r.opts.WatchNamespace != "" {
		hook.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{r.opts.WatchNamespace}},
		}}
	}
	// A validating webhook is a mutating one without this field.
	kind := "ValidatingWebhookConfiguration"
	if w.Type == mutating {
		kind, hook.ReinvocationPolicy = "MutatingWebhookConfiguration", w.ReinvocationPolicy
	}
	r.generate(kind, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: w.name(), Annotations: r.injectionAnnotations(w.DeploymentName)},
		Webhooks:   []admissionv1.MutatingWebhook{hook},
	})
}

func (r *renderer) addConversion(w webhook) {
	strategy, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: w.AdmissionReviewVersions,
			ClientConfig: &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{
				Namespace: r.opts.Namespace, Name: serviceName(w.DeploymentName),
				Path: cmp.Or(w.Path, new("/")), Port: new(w.port()),
			}},
		},
	})
	r.errs = append(r.errs, err)
	for _, name := range w.ConversionCRDs {
		crd := r.objects[r.index[manifest.ID{Group: apiextensionsv1.GroupName, Kind: KindCRD, Name: name}]]
		r.errs = append(r.errs, unstructured.SetNestedMap(crd.Object, strategy, "spec", "conversion"))
		annotations := r.injectionAnnotations(w.DeploymentName)
		for key, value := range crd.GetAnnotations() {
			annotations[key] = cmp.Or(annotations[key], value)
		}
		crd.SetAnnotations(annotations)
	}
}
