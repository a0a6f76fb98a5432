package apply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

// do sends a request once, and returns the body and the warnings of the answer.
func (e *Engine) do(ctx context.Context, request *rest.Request) (body []byte, warnings []string, err error) {
	// client-go logs some errors besides returning them.
	limited, cancel := context.WithTimeout(klog.NewContext(ctx, klog.Logger{}), e.requestTimeout)
	defer cancel()
	result := request.MaxRetries(0).Do(limited)
	for _, w := range result.Warnings() {
		warnings = append(warnings, w.Text)
	}
	if err = result.Error(); err != nil {
		if limited.Err() != nil && ctx.Err() == nil {
			err = fmt.Errorf("no response from %s within %s: %w", e.host, e.requestTimeout, limited.Err())
		}
		return nil, warnings, err
	}
	body, err = result.Raw()
	return body, warnings, err
}

// send sends content, if any, as JSON, and decodes the object in the answer.
func (e *Engine) send(ctx context.Context, request *rest.Request, content any) (*unstructured.Unstructured, []string, error) {
	if content != nil {
		data, err := encode(content)
		if err != nil {
			return nil, nil, err
		}
		request.Body(data)
	}
	body, warnings, err := e.do(ctx, request)
	if err != nil {
		return nil, warnings, err
	}
	answer := &unstructured.Unstructured{}
	if err := kjson.Unmarshal(body, &answer.Object); err != nil {
		return nil, warnings, fmt.Errorf("read the response from %s: %w", e.host, err)
	}
	return answer, warnings, nil
}

// encode writes JSON that also reads as YAML, which is how the server parses
// an apply request: YAML forbids some characters that JSON allows, and
// takes others for line breaks.
func encode(content any) ([]byte, error) {
	data, err := json.Marshal(content, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	awkward := func(r rune) bool {
		return r >= 0x7f && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff
	}
	if err != nil || !bytes.ContainsFunc(data, awkward) {
		return data, err
	}
	escaped := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if awkward(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped, nil
}

var errNoNamespace = errors.New("metadata.namespace is missing, and the kind is namespaced")

func (e *Engine) get(ctx context.Context, res resource, ref Ref) (*unstructured.Unstructured, error) {
	if res.namespaced && ref.Namespace == "" {
		return nil, errNoNamespace
	}
	live, _, err := e.send(ctx, res.at(e.client.Get(), ref), nil)
	if isAbsent(err) {
		return nil, nil
	}
	return live, e.explainNotFound(err, ref.gvk())
}

// noVersion is a resourceVersion that no object has. Applying with it creates
// an absent object and conflicts with any other. A POST would do as much, but
// would not record the fields as applied, and the server holds it back for two
// seconds when the kind's CRD is new.
const noVersion = "1"

// apply sends s's object, and returns what the server made, or would make, of it.
func (e *Engine) apply(ctx context.Context, s *step, dryRun bool) (*unstructured.Unstructured, error) {
	body := s.intent
	if s.CreateOnly || s.Guard != nil || s.Adjust != nil {
		body = intent(s.intent, s.resource)
		body.SetResourceVersion(noVersion)
		if s.result.Live != nil {
			body.SetResourceVersion(s.result.Live.GetResourceVersion())
		}
	}
	request := s.resource.at(e.client.Patch(types.ApplyPatchType), s.result.Ref).
		Param("fieldManager", e.options.FieldManager).Param("force", "true")
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	answer, warnings, err := e.send(ctx, request, body.Object)
	s.result.Warnings = warnings
	if s.result.is("", "Secret") {
		err = withoutValues(err)
	}
	return answer, e.explainNotFound(err, s.result.gvk())
}

// remove deletes the very object that s saw.
func (e *Engine) remove(ctx context.Context, s *step, dryRun bool) error {
	options := metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(s.result.Live.GetUID())},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
	if s.Guard != nil {
		options.Preconditions.ResourceVersion = new(s.result.Live.GetResourceVersion())
	}
	request := s.resource.at(e.client.Delete(), s.result.Ref).SetHeader("Content-Type", "application/json")
	if dryRun {
		// The server reads the body alone; the parameter is for its audit log.
		options.DryRun = []string{metav1.DryRunAll}
		request.Param("dryRun", metav1.DryRunAll)
	}
	_, warnings, err := e.send(ctx, request, options)
	s.result.Warnings = warnings
	if isAbsent(err) {
		return err
	}
	return e.explainNotFound(err, s.result.gvk())
}

// withoutValues cuts from the refusal of a Secret the values that the server
// quotes when one has the wrong type.
func withoutValues(err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status.ErrStatus.Message, _, _ = strings.Cut(status.ErrStatus.Message, ", got ")
	}
	return err
}
