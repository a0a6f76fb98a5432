package adopt_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

func TestIPAM(t *testing.T) {
	s := newScene(t)
	s.converge(defaults, newCRD(t, ipam, "v1"))
	s.same("our own", actions(s.succeed(defaults, newCRD(t, ipam, "v1:a")).CRDs), "map[update:1]")
	s.same("another adopter's", actions(s.succeed(adopt.Options{Manager: "other"}, newCRD(t, ipam, "v1")).CRDs), "map[skip:1]")

	standin.Remove(t, s.cluster, newCRD(t, ipam))
	standin.Install(t, s.cluster, "cluster-version-operator", newCRD(t, ipam, "v1"))
	s.same("OpenShift's", actions(s.succeed(defaults, newCRD(t, ipam, "v1:a")).CRDs), "map[skip:1]")
	s.wrote()
	s.same("on request", actions(s.converge(adopt.Options{AdoptIPAM: true}, newCRD(t, ipam, "v1:a")).CRDs), "map[adopt:1]")
}

func TestRecord(t *testing.T) {
	s := newScene(t)
	as := func(manager, version string) adopt.Options {
		return adopt.Options{Manager: manager, BundleVersion: version}
	}
	old, current := newCRD(t, machines, "v1"), newCRD(t, machines, "v1", "v2")
	s.converge(as("one", "1.9.0"), old)
	report := s.converge(as("one", "v1.10"), current)
	s.same("record", s.live(machines).GetAnnotations(), map[string]string{
		"adopt.purser.dev/format": "1", "adopt.purser.dev/adopter": "one",
		"adopt.purser.dev/bundle-version": "v1.10", "adopt.purser.dev/storage-version": "v2",
	})
	s.finds(report.Findings, diag.Warning, "migration-needed", "stored as v1", "purser crds migrate "+machines)
	s.same("last change", report.CRDs[0].Changes[3], adopt.Change{Description: "store objects as v2 instead of v1", Irreversible: true})

	// A run that names no version does not erase the recorded one.
	s.succeed(as("one", ""), current)
	s.wrote()
	s.finds(s.refuse(as("one", "1.10.0-rc.1"), current).Findings, diag.Error, "downgrade", "v1.10", "--force")
	s.finds(s.refuse(as("two", "2.0.0"), current).Findings, diag.Error, "other-adopter", `"one"`)

	// The new adopter's versions are not measured against the old one's.
	s.converge(adopt.Options{Manager: "two", Force: true}, current)
	s.converge(as("two", "0.1.0"), current)
	s.converge(adopt.Options{Manager: "two", BundleVersion: "0.0.9", Force: true}, current)
}

func TestContractLabels(t *testing.T) {
	s := newScene(t)
	const prefix = "cluster.x-k8s.io/"
	standin.Install(t, s.cluster, "earlier", with(t, newCRD(t, boats, "v1"),
		fmt.Sprintf("{%[1]sv1alpha4: v0, %[1]sv1beta2: v0_v1, %[1]sprovider: boat}", prefix), "metadata", "labels"))
	input := newCRD(t, boats, "v2", "v1")
	want := map[string]string{prefix + "v1beta1": "v1", prefix + "v1beta2": "v1", prefix + "provider": "boat"}

	s.converge(defaults, input, newCRD(t, machines, "v1"))
	s.same("corrected labels", s.live(boats).GetLabels(), want)
	s.same("labels of a core CRD", s.live(machines).GetLabels(), "map[]")

	s.converge(adopt.Options{Contract: "v1beta2", ContractLabels: map[string][]string{boats: {"v1", "v2"}}}, input)
	want[prefix+"v1beta2"] = "v1_v2"
	s.same("overridden labels", s.live(boats).GetLabels(), want)

	s.converge(adopt.Options{Contract: "v9"}, with(t, input, "v2", "metadata", "labels", prefix+"v1beta1"))
	want[prefix+"v1beta1"] = "v2"
	s.same("the input's labels", s.live(boats).GetLabels(), want)
}

func TestFindingsAboutTheInput(t *testing.T) {
	s := newScene(t)
	crd := with(t, newCRD(t, boats, "v1"), "v0", "metadata", "labels", "cluster.x-k8s.io/v1beta1")
	crd.SetFinalizers([]string{"example.com/x"})
	webhooks := newWebhooks(t, boats)
	webhooks.Object["webhooks"].([]any)[0].(map[string]any)["namespaceSelector"] = map[string]any{
		"matchLabels": map[string]any{"kubernetes.io/metadata.name": "openshift-cluster-api"},
	}
	standin.Install(t, s.cluster, "test",
		testenv.Object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: nag},
			spec: {validations: [{expression: "!has(object.metadata.finalizers)", message: no finalizers please}], matchConstraints:
			{resourceRules: [{apiGroups: [apiextensions.k8s.io], apiVersions: [v1], resources: ["*"], operations: [CREATE]}]}}}`),
		testenv.Object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding,
			metadata: {name: nag}, spec: {policyName: nag, validationActions: [Warn]}}`))
	var report *adopt.Report
	testenv.Eventually(t, func() (err error) {
		report, err = adopt.Plan(t.Context(), s.access.Config, s.bundle(crd, webhooks), defaults)
		if err == nil && !strings.Contains(fmt.Sprint(report.Findings), "no finalizers please") {
			err = errors.New("the policy is not in effect")
		}
		return err
	})
	s.finds(report.Findings, diag.Note, "server-warning", "no finalizers please")
	s.finds(report.Findings, diag.Warning, "contract-label", "cluster.x-k8s.io/v1beta1=v0")
	s.finds(report.Findings, diag.Warning, "webhook-matches-nothing", "guard.adopter.test")
	s.finds(report.Findings, diag.Note, "ca-bundle-placeholder", "adopter")
}

const injector = "service.beta.openshift.io/inject-cabundle"

func converted(t testing.TB, crd object, clientConfig string) object {
	return with(t, crd, "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: "+clientConfig+"}}", "spec", "conversion")
}

// urlConfig is a clientConfig with a URL. There are no objects to convert, so it is never called.
func (s *scene) urlConfig(bundle string) string {
	return fmt.Sprintf("{url: %q, caBundle: %q}", s.access.Config.Host, bundle)
}

// conversion sums up the conversion of a live CRD.
func (s *scene) conversion(name string) string {
	live := s.live(name)
	at := func(path ...string) string {
		return text(live, append([]string{"spec", "conversion", "webhook", "clientConfig"}, path...)...)
	}
	bundle := map[string]string{"": "none", s.certificate(): "real"}[at("caBundle")]
	return fmt.Sprintf("%s%s bundle=%s injected=%s", at("url"), at("service", "name"), bundle, live.GetAnnotations()[injector])
}

func TestConversion(t *testing.T) {
	s := newScene(t)
	plain := newCRD(t, machines, "v1", "v2")
	theirs := converted(t, plain, "{service: {namespace: openshift-cluster-api, name: theirs}, caBundle: "+s.certificate()+"}")
	s.operator(standin.Releasing, with(t, theirs, `"true"`, "metadata", "annotations", injector))
	standin.Install(t, s.cluster, "test", testenv.Object(t, `{apiVersion: v1, kind: Service, spec: {ports: [{port: 443}]},
		metadata: {namespace: default, name: signed, annotations: {service.beta.openshift.io/serving-cert-secret-name: tls}}}`))

	placeholder := converted(t, plain, "{service: {namespace: system, name: webhook-service}, caBundle: Cg==}")
	to := func(service string) adopt.Options { return adopt.Options{ConversionService: "default/" + service} }
	for _, step := range []struct {
		name     string
		options  adopt.Options
		input    object
		want     string
		warnings string
	}{
		{"no conversion in the input", defaults, plain, "theirs bundle=real injected=true", "[conversion-kept]"},
		{"strategy None", defaults, with(t, plain, "{strategy: None}", "spec", "conversion"), "theirs bundle=real injected=true", "[conversion-kept]"},
		{"a placeholder", defaults, placeholder, "theirs bundle=real injected=true", "[ca-bundle-placeholder conversion-kept]"},
		{"a Service of the same CA", to("signed"), plain, "signed bundle=real injected=true", "[conversion-unserved]"},
		{"a Service of another CA", to("ours"), placeholder, "ours bundle=none injected=", "[ca-bundle-placeholder conversion-unserved conversion-untrusted]"},
		{"the option is forgotten", defaults, plain, "ours bundle=none injected=", "[conversion-kept]"},
		{"a URL with a certificate", defaults, converted(t, plain, s.urlConfig(s.certificate())), s.access.Config.Host + " bundle=real injected=", "[]"},
		{"that URL with a placeholder", defaults, converted(t, plain, s.urlConfig("${CA}")), s.access.Config.Host + " bundle=real injected=", "[ca-bundle-placeholder]"},
	} {
		report := s.converge(step.options, step.input, newCRD(t, boats, "v1"))
		s.same(step.name, s.conversion(machines), step.want)
		s.same(step.name+": findings", rules(report.Findings), step.warnings)
		s.same(step.name+": a CRD of one version", text(s.live(boats), "spec", "conversion", "strategy"), "None")
	}
}

func TestConversionMovesFromAnotherManagersURL(t *testing.T) {
	s := newScene(t)
	plain := newCRD(t, machines, "v1", "v2")
	standin.Install(t, s.cluster, "earlier", converted(t, plain, s.urlConfig(s.certificate())))
	standin.Install(t, s.cluster, "test",
		testenv.Object(t, `{apiVersion: v1, kind: Service, metadata: {namespace: default, name: ready}, spec: {ports: [{port: 443}]}}`),
		// The slice has no port, so the server has nowhere to send a request.
		testenv.Object(t, `{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: FQDN, endpoints: [{addresses: [ready.invalid]}],
			metadata: {namespace: default, name: ready, labels: {kubernetes.io/service-name: ready}}}`))
	options := adopt.Options{ConversionService: "default/ready"}
	s.same("findings", rules(s.converge(options, plain).Findings), "[conversion-untrusted]")
	s.same("moved", s.conversion(machines), "ready bundle=none injected=")

	// The adopter's operator writes the bundle later, and an upgrade keeps it.
	standin.Install(t, s.cluster, "operator", with(t, testenv.Object(t,
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: "+machines+"}}"),
		s.certificate(), "spec", "conversion", "webhook", "clientConfig", "caBundle"))
	s.succeed(options, plain)
	s.wrote()
	s.same("findings", rules(s.converge(options, newCRD(t, machines, "v1", "v2:a")).Findings), "[]")
	s.same("upgraded", s.conversion(machines), "ready bundle=real injected=")
}

func TestWebhooksLeaveCCAPIOsObjectsAlone(t *testing.T) {
	s := newScene(t)
	for _, namespace := range []string{"{name: openshift-cluster-api, labels: {hosted: x}}", "{name: hosted, labels: {hosted: x}}"} {
		standin.Install(t, s.cluster, "test", testenv.Object(t, "{apiVersion: v1, kind: Namespace, metadata: "+namespace+"}"))
	}
	options := adopt.Options{WebhookNamespaceSelector: "hosted", WebhookObjectSelector: "tier!=free"}
	s.succeed(options, newCRD(t, machines, "v1"), newWebhooks(t, "*.cluster.x-k8s.io"))
	// The CRD is known from the cluster when the input no longer has it.
	s.succeed(options, newWebhooks(t, "*.cluster.x-k8s.io"))
	s.wrote()

	// The webhook cannot be reached, so it blocks exactly what it matches.
	create := func(metadata string) error {
		machine := testenv.Object(t, "{apiVersion: cluster.x-k8s.io/v1, kind: Machine, metadata: {name: m, "+metadata+"}}")
		return s.cluster.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(machine), client.FieldOwner("test"), client.DryRunAll)
	}
	testenv.Eventually(t, func() error {
		if err := create("namespace: hosted"); err == nil || !strings.Contains(err.Error(), "guard.adopter.test") {
			return errors.Join(errors.New("the webhook does not guard the adopter's machines"), err)
		}
		return nil
	})
	for _, metadata := range []string{"namespace: openshift-cluster-api", "namespace: default", "namespace: hosted, labels: {tier: free}"} {
		if err := create(metadata); err != nil {
			t.Errorf("a machine with %s: %v", metadata, err)
		}
	}

	standin.Install(t, s.cluster, "capi-operator.openshift.io/InstallerController", newWebhooks(t, machines))
	s.finds(s.refuse(adopt.Options{Force: true}, newWebhooks(t, machines)).Findings, diag.Error, "ccapio-owned", "another name")
}
