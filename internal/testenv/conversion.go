package testenv

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Converter changes an object's fields from those of one version, such as "v1beta1", to those of another.
// The webhook sets the apiVersion. It is called from several goroutines.
type Converter func(object *unstructured.Unstructured, from, to string) error

// ConversionWebhook is a conversion webhook for CRDs, served over TLS on loopback.
type ConversionWebhook struct {
	URL      string
	CABundle []byte // PEM

	convert   Converter
	down      atomic.Bool
	converted atomic.Int64
}

// StartConversionWebhook starts a webhook that lasts as long as the test. A nil convert changes only the apiVersion.
func StartConversionWebhook(t testing.TB, convert Converter) *ConversionWebhook {
	t.Helper()
	w := &ConversionWebhook{convert: convert}
	server := httptest.NewUnstartedServer(http.HandlerFunc(w.serve))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	w.URL = server.URL + "/convert"
	w.CABundle = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return w
}

// Conversion returns the spec.conversion of a CRD that uses the webhook.
func (w *ConversionWebhook) Conversion() *apiextensionsv1.CustomResourceConversion {
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new(w.URL), CABundle: w.CABundle},
			ConversionReviewVersions: []string{"v1"},
		},
	}
}

// SetDown makes the webhook close each connection without an answer, or answer again.
func (w *ConversionWebhook) SetDown(down bool) { w.down.Store(down) }

// Converted returns how many objects the webhook has converted.
func (w *ConversionWebhook) Converted() int { return int(w.converted.Load()) }

func (w *ConversionWebhook) serve(rw http.ResponseWriter, r *http.Request) {
	if w.down.Load() {
		panic(http.ErrAbortHandler)
	}
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(rw, "the body is not a ConversionReview request", http.StatusBadRequest)
		return
	}
	objects, err := w.convertAll(review.Request)
	result := metav1.Status{Status: metav1.StatusSuccess}
	if err != nil {
		result = metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, ConvertedObjects: objects, Result: result}
	review.Request = nil
	rw.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(rw).Encode(review) // the API server reports an answer that it did not get
}

func (w *ConversionWebhook) convertAll(request *apiextensionsv1.ConversionRequest) ([]runtime.RawExtension, error) {
	to, err := schema.ParseGroupVersion(request.DesiredAPIVersion)
	if err != nil {
		return nil, err
	}
	var converted []runtime.RawExtension
	for _, raw := range request.Objects {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(raw.Raw); err != nil {
			return nil, err
		}
		if w.convert != nil {
			if err := w.convert(object, object.GroupVersionKind().Version, to.Version); err != nil {
				return nil, err
			}
		}
		object.SetAPIVersion(request.DesiredAPIVersion)
		converted = append(converted, runtime.RawExtension{Object: object})
	}
	w.converted.Add(int64(len(converted)))
	return converted, nil
}
