package crdcheck

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Violations returns reasons for which every API server refuses crd: its names, its versions, a schema
// that is not structural, or a protected group without approval. It does not compile CEL rules.
func Violations(crd *apiextensionsv1.CustomResourceDefinition) []Violation {
	found := violationsInAnyVersion(crd)
	found.approval(crd)
	for i, version := range crd.Spec.Versions {
		at := fmt.Sprintf("spec.versions[%d].schema.openAPIV3Schema", i)
		if hasNoSchema(version) {
			found.add(at, "is required")
		} else {
			found.schema(at, version.Schema.OpenAPIV3Schema)
		}
	}
	if crd.Spec.PreserveUnknownFields {
		found.add("spec.preserveUnknownFields", "must be false; set x-kubernetes-preserve-unknown-fields in the schema instead")
	}
	return found
}

// LegacyViolations is [Violations] for a CRD that was written as v1beta1, and so needs no schema and no approval.
func LegacyViolations(crd *apiextensionsv1.CustomResourceDefinition) []Violation {
	found := violationsInAnyVersion(crd)
	if c := crd.Spec.Conversion; c != nil && c.Strategy == apiextensionsv1.WebhookConverter && crd.Spec.PreserveUnknownFields {
		found.add("spec.preserveUnknownFields", "must be false if a webhook converts the objects")
	}
	return found
}

func violationsInAnyVersion(crd *apiextensionsv1.CustomResourceDefinition) violations {
	var found violations
	found.names(crd)
	found.versions(crd.Spec.Versions)
	found.conversion(crd.Spec.Conversion)
	return found
}

type violations []Violation

func (v *violations) add(path, format string, args ...any) {
	*v = append(*v, Violation{path, fmt.Sprintf(format, args...)})
}

func (v *violations) label(path, name string) {
	if name == "" {
		v.add(path, "is required")
	} else if validation.IsDNS1035Label(name) != nil {
		v.add(path, "must be at most 63 lower-case letters, digits and hyphens, and start with a letter")
	}
}

func (v *violations) names(crd *apiextensionsv1.CustomResourceDefinition) {
	group, names := crd.Spec.Group, crd.Spec.Names
	if want := names.Plural + "." + group; crd.Name != want && names.Plural != "" && group != "" {
		v.add("metadata.name", "must be %q, the plural and the group", want)
	}
	if validation.IsDNS1123Subdomain(group) != nil || !strings.Contains(group, ".") {
		v.add("spec.group", "must be a domain name with at least one dot")
	}
	if crd.Spec.Scope != apiextensionsv1.ClusterScoped && crd.Spec.Scope != apiextensionsv1.NamespaceScoped {
		v.add("spec.scope", "must be Cluster or Namespaced")
	}
	v.label("spec.names.plural", names.Plural)
	v.label("spec.names.kind", strings.ToLower(names.Kind))
	if names.Singular != "" {
		v.label("spec.names.singular", names.Singular)
	}
	for i, name := range names.ShortNames {
		v.label(fmt.Sprintf("spec.names.shortNames[%d]", i), name)
	}
	for i, name := range names.Categories {
		v.label(fmt.Sprintf("spec.names.categories[%d]", i), name)
	}
	if names.Kind != "" && names.ListKind == names.Kind {
		v.add("spec.names.listKind", "must differ from the kind")
	} else if names.ListKind != "" {
		v.label("spec.names.listKind", strings.ToLower(names.ListKind))
	}
}

func (v *violations) approval(crd *apiextensionsv1.CustomResourceDefinition) {
	state, _ := apihelpers.GetAPIApprovalState(crd.Annotations)
	if apihelpers.IsProtectedCommunityGroup(crd.Spec.Group) && state != apihelpers.APIApproved && state != apihelpers.APIApprovalBypassed {
		v.add("metadata.annotations["+apiextensionsv1.KubeAPIApprovedAnnotation+"]",
			`must be the URL of the API's approval, or start with "unapproved", in the protected group %s`, crd.Spec.Group)
	}
}

var (
	columnTypes   = []string{"boolean", "date", "integer", "number", "string"}
	columnFormats = []string{"byte", "date", "date-time", "double", "float", "int32", "int64", "password"}
)

func (v *violations) versions(versions []apiextensionsv1.CustomResourceDefinitionVersion) {
	stored, seen := 0, map[string]bool{}
	for i, version := range versions {
		at := fmt.Sprintf("spec.versions[%d]", i)
		v.label(at+".name", version.Name)
		if seen[version.Name] {
			v.add(at+".name", "repeats an earlier version")
		}
		seen[version.Name] = true
		if version.Storage {
			stored++
		}
		for j, column := range version.AdditionalPrinterColumns {
			v.column(fmt.Sprintf("%s.additionalPrinterColumns[%d]", at, j), column)
		}
		if version.Subresources != nil && version.Subresources.Scale != nil {
			scale := version.Subresources.Scale
			if !strings.HasPrefix(scale.SpecReplicasPath, ".spec.") || !strings.HasPrefix(scale.StatusReplicasPath, ".status.") {
				v.add(at+".subresources.scale", "must have a specReplicasPath under .spec and a statusReplicasPath under .status")
			}
		}
	}
	if stored != 1 {
		v.add("spec.versions", "must have exactly one version with storage: true, not %d", stored)
	}
}

func (v *violations) column(at string, column apiextensionsv1.CustomResourceColumnDefinition) {
	if column.Name == "" || !strings.HasPrefix(column.JSONPath, ".") || !slices.Contains(columnTypes, column.Type) {
		v.add(at, "must have a name, a jsonPath that starts with a dot, and one of the types %s", strings.Join(columnTypes, ", "))
	}
	if column.Format != "" && !slices.Contains(columnFormats, column.Format) {
		v.add(at+".format", "must be one of %s", strings.Join(columnFormats, ", "))
	}
}

func (v *violations) conversion(conversion *apiextensionsv1.CustomResourceConversion) {
	if conversion == nil {
		return
	}
	switch webhook := conversion.Webhook; {
	case conversion.Strategy == apiextensionsv1.NoneConverter:
		if webhook != nil && (webhook.ClientConfig != nil || len(webhook.ConversionReviewVersions) > 0) {
			v.add("spec.conversion.webhook", "must not be set unless the strategy is Webhook")
		}
	case conversion.Strategy != apiextensionsv1.WebhookConverter:
		v.add("spec.conversion.strategy", "must be None or Webhook")
	case webhook == nil || webhook.ClientConfig == nil || len(webhook.ConversionReviewVersions) == 0:
		v.add("spec.conversion.webhook", "must have a clientConfig and conversionReviewVersions")
	case !slices.Contains(webhook.ConversionReviewVersions, "v1") && !slices.Contains(webhook.ConversionReviewVersions, "v1beta1"):
		v.add("spec.conversion.webhook.conversionReviewVersions", "must include v1 or v1beta1")
	case (webhook.ClientConfig.URL == nil) == (webhook.ClientConfig.Service == nil):
		v.add("spec.conversion.webhook.clientConfig", "must have either a url or a service")
	case webhook.ClientConfig.Service != nil && (webhook.ClientConfig.Service.Name == "" || webhook.ClientConfig.Service.Namespace == ""):
		v.add("spec.conversion.webhook.clientConfig.service", "must have a name and a namespace")
	}
}
