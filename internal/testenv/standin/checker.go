package standin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/crdify/pkg/config"
	"sigs.k8s.io/crdify/pkg/validations"
	"sigs.k8s.io/crdify/pkg/validations/crd/existingfieldremoval"

	"github.com/purser/purser/internal/testenv"
)

// Checker is the admission webhook that holds CRDs to CompatibilityRequirements,
// in the words of the real one.
type Checker struct {
	t      testing.TB
	client client.Client
	down   atomic.Bool
	asked  atomic.Bool
	// requirements maps each name to a *requirement that is in force.
	requirements sync.Map
}

type requirement struct {
	action string
	crd    apiextensionsv1.CustomResourceDefinition
	object *unstructured.Unstructured
}

const probe = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: probes.standin.test},
  spec: {group: standin.test, scope: Cluster, names: {plural: probes, kind: Probe},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

func startChecker(t testing.TB, cluster *testenv.Cluster) *Checker {
	c := &Checker{t: t, client: cluster.Client}
	server := httptest.NewUnstartedServer(c)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	configuration := testenv.Object(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: standin-checker}
webhooks:
- name: compatibilityrequirement.operator.openshift.io
  clientConfig: {url: %q, caBundle: %s}
  rules: [{apiGroups: [apiextensions.k8s.io], apiVersions: [v1], resources: [customresourcedefinitions], operations: [CREATE, UPDATE]}]
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30`, server.URL, base64.StdEncoding.EncodeToString(ca)))
	// The server takes up a change of its webhooks a moment after it has stored it.
	await := func(ctx context.Context, consulted bool) {
		testenv.Eventually(t, func() error {
			c.asked.Store(false)
			err := apply(ctx, c.client, "probe", testenv.Object(t, probe), client.DryRunAll)
			if err == nil && c.asked.Load() != consulted {
				err = errors.New("the server's webhooks are out of date")
			}
			return err
		})
	}
	Install(t, cluster, "cluster-version-operator", configuration)
	await(t.Context(), true)
	t.Cleanup(func() {
		remove(t, c.client, configuration)
		await(context.WithoutCancel(t.Context()), false)
		server.Close()
		for _, r := range c.requirements.Range {
			remove(t, c.client, r.(*requirement).object)
		}
	})
	return c
}

// SetDown makes the checker fail every call, or answer again.
func (c *Checker) SetDown(down bool) { c.down.Store(down) }

// Require puts a requirement in force, with the action Deny or Warn.
func (c *Checker) Require(name, action string, crd *unstructured.Unstructured) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error { return c.require(c.t.Context(), name, action, crd) })
}

func (c *Checker) require(ctx context.Context, name, action string, crd *unstructured.Unstructured) error {
	if _, ok := c.requirements.Load(name); ok {
		return nil
	}
	r := &requirement{action: action}
	data, err := crd.MarshalJSON()
	if err != nil {
		return err
	}
	r.object = &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.openshift.io/v1alpha1", "kind": "CompatibilityRequirement",
		"metadata": map[string]any{"name": name},
		"spec": map[string]any{
			"compatibilitySchema": map[string]any{
				"customResourceDefinition": map[string]any{"type": "YAML", "data": string(data)},
				"requiredVersions":         map[string]any{"defaultSelection": "StorageOnly"},
			},
			"customResourceDefinitionSchemaValidation": map[string]any{"action": action},
		},
	}}
	if err := errors.Join(json.Unmarshal(data, &r.crd), apply(ctx, c.client, installer, r.object)); err != nil {
		return err
	}
	status := fmt.Appendf(nil, `{"status": {"crdName": %q}}`, crd.GetName())
	if err := c.client.Status().Patch(ctx, r.object, client.RawPatch(types.MergePatchType, status)); err != nil {
		return err
	}
	c.requirements.Store(name, r)
	return nil
}

func (c *Checker) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	c.asked.Store(true)
	var review admissionv1.AdmissionReview
	if c.down.Load() || json.NewDecoder(request.Body).Decode(&review) != nil {
		http.Error(w, "out of order", http.StatusServiceUnavailable)
		return
	}
	lines := map[string][]string{}
	for name, value := range c.requirements.Range {
		if r := value.(*requirement); r.crd.Name == review.Request.Name {
			for _, finding := range r.check(review.Request.Object.Raw) {
				lines[r.action] = append(lines[r.action], fmt.Sprintf("This requirement was added by CompatibilityRequirement %s: %s", name, finding))
			}
		}
	}
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: len(lines["Deny"]) == 0, Warnings: lines["Warn"]}
	if !response.Allowed {
		response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
			Message: "CRD is not compatible with CompatibilityRequirements: " + strings.Join(lines["Deny"], "\n")}
	}
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // the caller has hung up
}

func (r *requirement) check(candidate []byte) []string {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := json.Unmarshal(candidate, &crd); err != nil {
		return []string{err.Error()}
	}
	var removal existingfieldremoval.ExistingFieldRemoval
	removal.SetEnforcement(config.EnforcementPolicyError)
	findings := removal.Compare(&r.crd, &crd).Errors
	var unserved []string
	for _, required := range r.crd.Spec.Versions {
		if v := validations.GetCRDVersionByName(&crd, required.Name); required.Served && (v == nil || !v.Served) {
			unserved = append(unserved, required.Name)
		}
	}
	if len(unserved) > 0 {
		findings = append(findings, "served versions removed : "+strings.Join(unserved, ", "))
	}
	return findings
}
