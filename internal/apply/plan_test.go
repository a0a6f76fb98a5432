package apply_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/apply"
)

func TestObjectsFollowWhatTheyNeed(t *testing.T) {
	f := newFixture(t)
	objects := f.objects(widget, widgetCRD, namespace, deployment)
	engine := f.engine(apply.Options{})
	plan := engine.Plan(f.Context(), objects)
	f.wantActions(plan.Results, apply.Created, apply.Created, apply.Created, apply.Created)
	if reason := plan.Results[0].Reason; !strings.HasPrefix(reason, "not tried") {
		t.Errorf("the widget's reason = %q", reason)
	}
	f.wantRequests(0, 3)

	results, _ := engine.Execute(f.Context(), plan)
	f.wantActions(results, apply.Created, apply.Created, apply.Created, apply.Created)
	f.wantRequests(4, 0)

	f.wantActions(f.apply(objects...), apply.Unchanged, apply.Unchanged, apply.Unchanged, apply.Unchanged)
	f.wantRequests(0, 0)

	// A field and the schema that allows it arrive together.
	results = f.apply(f.objects(
		strings.Replace(widget, "size: 1", "size: 1, shape: round", 1),
		strings.Replace(widgetCRD, "{size:", "{shape: {type: string}, size:", 1))...)
	f.wantActions(results, apply.Changed, apply.Changed)
	if want := []string{"spec.shape"}; !slices.Equal(results[0].Fields, want) {
		t.Errorf("fields = %v, want %v", results[0].Fields, want)
	}
}

func TestPlanCollectsEveryRefusalAndWritesNothing(t *testing.T) {
	f := newFixture(t)
	results, err := f.engine(apply.Options{}).Apply(f.within(time.Minute), f.objects(
		`{apiVersion: absent.example.com/v1, kind: Thing, metadata: {name: a}}`,
		configMap,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name, namespace: NS}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: stray, namespace: NS}, userNames: []}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: homeless, namespace: NS-absent}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: nowhere}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: pin, namespace: NS}, stringData: {pin: 987654}}`,
	))
	f.wantActions(results, apply.Failed, apply.Skipped, apply.Failed, apply.Failed, apply.Failed, apply.Failed, apply.Failed)
	if !apply.IsNotServed(results[0].Err) || !apierrors.IsInvalid(results[2].Err) {
		t.Errorf("the causes are lost: %v", err)
	}
	if text := err.Error(); !strings.Contains(text, "file2.yaml:1: ConfigMap "+f.name+"/Bad_Name") ||
		strings.Contains(text, "timed out") || strings.Contains(text, "987654") {
		t.Errorf("error = %v", err)
	}
	if writes := f.audit.Writes(); len(writes) > 0 {
		t.Errorf("wrote %v", writes)
	}
}

func TestValueThatDoesNotDecodeIsNotRetried(t *testing.T) {
	f := newFixture(t)
	for _, text := range []string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: NS}, binaryData: {a: "!"}}`,
		`{apiVersion: v1, kind: ResourceQuota, metadata: {name: a, namespace: NS}, spec: {hard: {cpu: lots}}}`,
	} {
		f.wantActions(f.engine(apply.Options{Attempts: 2}).Plan(f.Context(), f.objects(text)).Results, apply.Failed)
		f.wantRequests(0, 1)
	}
}

func TestRefusalThatNoDryRunCouldShowEndsTheRun(t *testing.T) {
	f := newFixture(t)
	results, err := f.engine(apply.Options{}).Apply(f.within(time.Minute), f.objects(namespace,
		`{apiVersion: v1, kind: Service, metadata: {name: portless, namespace: NS-new}}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}}`))
	f.wantActions(results, apply.Created, apply.Failed, apply.Skipped)
	if !apierrors.IsInvalid(err) || !results[2].Held {
		t.Errorf("error = %v, results = %v", err, results)
	}
	f.wantRequests(1, 2)
}

func TestTimeoutSaysWhatItWaitedFor(t *testing.T) {
	f := newFixture(t)
	_, err := f.engine(apply.Options{}).Apply(f.within(3*time.Second), f.objects(widget))
	if err == nil || !strings.Contains(err.Error(), "timed out; last error: the server does not serve Widget") {
		t.Errorf("error = %v", err)
	}
}

func TestTakenNamesFailTheCRD(t *testing.T) {
	f := newFixture(t)
	f.apply(f.objects(widgetCRD)...)
	_, err := f.engine(apply.Options{}).Apply(f.within(time.Minute), f.objects(strings.ReplaceAll(widgetCRD, "widgets", "gadgets")))
	if err == nil || !strings.Contains(err.Error(), "its names are not accepted") {
		t.Errorf("error = %v", err)
	}
}

func TestConvergeGoesOnPastAFailure(t *testing.T) {
	f := newFixture(t)
	results := f.engine(apply.Options{Attempts: 2}).Converge(f.Context(),
		f.objects(strings.Replace(widgetCRD, "Namespaced", "Nowhere", 1), widget, configMap))
	f.wantActions(results, apply.Failed, apply.Failed, apply.Created)
	if !strings.HasPrefix(results[1].Reason, "needs CustomResourceDefinition") {
		t.Errorf("reason = %q", results[1].Reason)
	}
}

func TestWriteIsConditionalOnWhatWasPlanned(t *testing.T) {
	foreign := errors.New("it is someone else's")
	for name, c := range map[string]struct {
		object apply.Object
		want   apply.Action
	}{
		"create-only": {apply.Object{CreateOnly: true}, apply.Unchanged},
		"refused":     {apply.Object{Guard: func(*unstructured.Unstructured) error { return foreign }}, apply.Failed},
		"skipped":     {apply.Object{Guard: func(*unstructured.Unstructured) error { return apply.Skip("not ours") }}, apply.Skipped},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.object.Desired = f.parse(configMap)
			engine := f.engine(apply.Options{})
			plan := engine.Plan(f.Context(), []apply.Object{c.object})
			f.wantActions(plan.Results, apply.Created)

			f.create("other-writer", strings.Replace(configMap, "red", "blue", 1))
			results, _ := engine.Execute(f.Context(), plan)
			f.wantActions(results, c.want)
			f.wantRequests(0, 1)

			c.object.Desired.SetName("another")
			f.wantActions(f.apply(c.object), apply.Created)
		})
	}
}

func TestDelete(t *testing.T) {
	f := newFixture(t)
	f.create("someone", configMap)
	objects := f.objects(configMap, widget)
	objects[0].Delete, objects[1].Delete = true, true
	f.wantActions(f.engine(apply.Options{}).Plan(f.Context(), objects).Results, apply.Deleted, apply.Unchanged)
	if f.live(configMap) == nil {
		t.Fatal("the plan deleted it")
	}
	f.wantActions(f.apply(objects...), apply.Deleted, apply.Unchanged)
	f.wantActions(f.apply(objects...), apply.Unchanged, apply.Unchanged)
	f.wantRequests(1, 2)
}
