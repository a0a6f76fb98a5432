package crdcheck_test

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/testenv"
)

const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com, annotations: {}}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns: [{name: Size, type: string, jsonPath: .size}]
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: string}}}}
`

func TestViolationsAreWhatAServerRefuses(t *testing.T) {
	cluster := testenv.StartCluster(t)
	const size, scope = "size: {type: string}", "  scope:"
	conversion := func(text string) []string { return []string{scope, "  conversion: " + text + "\n" + scope} }
	protected := func(annotations string) []string {
		return []string{"example.com", "example.k8s.io", "annotations: {}", "annotations: " + annotations}
	}
	refused := 0
	for _, edits := range [][]string{
		nil,
		{"name: widgets.", "name: gadgets."}, {"example.com", "example"}, {"kind: Widget,", "kind: Wid_get,"},
		{"plural: widgets", "plural: widgets, shortNames: [W]"}, {"plural: widgets", "plural: widgets, listKind: Widget"},
		{"plural: widgets", "plural: widgets, singular: widget, categories: [all]"},
		{"Namespaced", "Global"}, {"  scope: Namespaced\n", ""}, {scope, "  preserveUnknownFields: true\n" + scope},
		{"storage: true", "storage: false"}, {"name: v1", "name: V1"}, {"    schema:", "    ignored:"},
		{"  versions:\n", "  versions:\n  - {name: v1, schema: {openAPIV3Schema: {type: object}}}\n"},
		{"Size, type: string", "Size, type: text"}, {"jsonPath: .size", "jsonPath: size"}, {"name: Size", "format: uuid, name: Size"},
		{"    served:", "    subresources: {scale: {specReplicasPath: .size, statusReplicasPath: .status.size}}\n    served:"},
		{size, "size: {}"}, {size, "size: {type: text}"}, {size, "size: {type: array}"}, {size, "size: {type: string, pattern: '(?!a)'}"},
		{size, "size: {x-kubernetes-int-or-string: true}"}, {size, "size: {x-kubernetes-preserve-unknown-fields: true}"},
		{size, "size: {type: array, items: {type: string}, uniqueItems: true}"},
		{size, "size: {type: array, items: {type: object}, x-kubernetes-list-type: map}"},
		{size, "size: {type: object, properties: {a: {type: string}}, additionalProperties: false}"},
		{size, "size: {type: object, properties: {a: {type: string}}, additionalProperties: true}"},
		protected("{}"), protected("{api-approved.kubernetes.io: yes please}"), protected("{api-approved.kubernetes.io: unapproved}"),
		conversion("{strategy: None}"), conversion("{strategy: Other}"), conversion("{strategy: Webhook}"),
		conversion("{strategy: None, webhook: {conversionReviewVersions: [v1]}}"),
		conversion("{strategy: Webhook, webhook: {clientConfig: {service: {namespace: a, name: b}}}}"),
		conversion("{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: b}}}}"),
		conversion("{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: b}}}}"),
	} {
		object := testenv.Object(t, strings.NewReplacer(edits...).Replace(widgets))
		data, _ := object.MarshalJSON()
		crd, err := crdcheck.Decode("v1", data)
		if err != nil {
			t.Fatal(err)
		}
		refusal := cluster.Client.Create(t.Context(), object, client.DryRunAll)
		if refusal != nil && !apierrors.IsInvalid(refusal) {
			t.Fatal(refusal)
		}
		if found := crdcheck.Violations(crd); (refusal != nil) != (len(found) > 0) {
			t.Errorf("%q: the server says %v, and we say %v", edits, refusal, found)
		}
		if refusal != nil {
			refused++
		}
	}
	if refused < 30 {
		t.Errorf("the server refused only %d cases", refused)
	}
}
