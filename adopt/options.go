package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/webhook"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
)

// Presence says whether CCAPIO is on the cluster.
type Presence string

// The values of [Options.CCAPIO].
const (
	// Auto considers CCAPIO present if the ClusterAPI object has a status, or any CRD has its marks
	// or comes from a CCAPIO of OpenShift 4.21 or earlier.
	Auto Presence = "auto"
	// On considers it present.
	On Presence = "on"
	// Off never contacts its APIs, and overwrites the CRDs that it left behind.
	Off Presence = "off"
)

// Options adjust an adoption. The zero value is ready to use.
type Options struct {
	// Manager names the adopter, in the record on each object and as its field
	// manager. The default is "purser".
	Manager string
	// BundleVersion is a semantic version. It is recorded, and a lower one is refused later.
	BundleVersion string
	// Force allows a downgrade, and taking over another adopter's objects.
	// It never overrides what CCAPIO needs.
	Force bool
	// Strict makes a warning stop the run, as an error does.
	Strict bool

	// CCAPIO defaults to Auto.
	CCAPIO Presence
	// AlsoUnmanage names CRDs that CCAPIO ships although they lack its marks.
	AlsoUnmanage []string
	// AdoptIPAM takes over the IPAM CRDs even if someone else installed them.
	AdoptIPAM bool
	// KeepCompatible leaves each CRD that CCAPIO has not released to CCAPIO, with no signal, and refuses it
	// unless it serves every version and field of the input. Those in AlsoUnmanage are still handed over.
	KeepCompatible bool

	// ConversionService, as NAMESPACE/NAME, converts every CRD that has several versions.
	ConversionService string
	// DropConversion removes a live conversion webhook from each CRD to which the input gives none.
	DropConversion bool
	// WebhookNamespaceSelector and WebhookObjectSelector are label selectors, as
	// kubectl takes them, for the admission webhooks that match an adopted resource.
	WebhookNamespaceSelector, WebhookObjectSelector string

	// Contract is the Cluster API contract in the label that a provider's CRD
	// gets if it has none. The default is "v1beta1".
	Contract string
	// ContractLabels gives, by the name of a CRD, the versions that its label for Contract lists.
	ContractLabels map[string][]string

	// Timeout bounds the wait for CCAPIO's acknowledgement, and each other step,
	// though these get half a minute at least. The default is five minutes.
	Timeout time.Duration
	// Settle is how long CCAPIO gets to revert a CRD before it is read back. The default is three seconds.
	Settle time.Duration
	// Progress, if set, is told each step as it begins.
	Progress func(step string)
	// Hints says how your users set these options, by field name: {"Force": "--force"}. A message that recommends
	// an option adds its hint. The keys "Plan" and "Inspect" say how they reach those functions.
	Hints map[string]string
}

// Validate returns the error with which [Plan] and [Run] would refuse to start.
func (o Options) Validate(bundle *Bundle) error {
	_, err := o.resolve(bundle)
	return err
}

// settings are Options that have been checked, parsed and given their defaults.
type settings struct {
	Options
	version                           *semver.Version // nil if none is given
	conversionService                 types.NamespacedName
	namespaceSelector, objectSelector metav1.LabelSelector
}

func (o Options) resolve(bundle *Bundle) (settings, error) {
	if bundle == nil || len(bundle.inputs) == 0 {
		return settings{}, errEmptyBundle
	}
	o.Manager = cmp.Or(o.Manager, apply.FieldManager)
	o.CCAPIO = cmp.Or(o.CCAPIO, Auto)
	o.Contract = cmp.Or(o.Contract, "v1beta1")
	o.Timeout = cmp.Or(o.Timeout, 5*time.Minute)
	o.Settle = cmp.Or(o.Settle, 3*time.Second)
	o.AlsoUnmanage = slices.Compact(slices.Sorted(slices.Values(o.AlsoUnmanage)))
	s := settings{Options: o}
	err := errors.Join(s.checkIdentity(), s.checkHandOver(), s.parseWebhooks(), s.checkContracts(bundle))
	return s, err
}

func (s *settings) checkIdentity() (err error) {
	// CCAPIO's own field managers count among its marks.
	if len(metavalidation.ValidateFieldManager(s.Manager, field.NewPath(""))) > 0 ||
		strings.HasPrefix(s.Manager, "capi-operator.openshift.io/") {
		return fmt.Errorf("manager %q must be at most 128 printable characters, and not one of CCAPIO's", s.Manager)
	}
	if s.BundleVersion != "" {
		s.version, err = semver.NewVersion(s.BundleVersion)
		if err != nil {
			return fmt.Errorf("bundle version %q is not a valid semantic version, such as 4.22.1", s.BundleVersion)
		}
	}
	return nil
}

func (s *settings) checkHandOver() error {
	if modes := []string{string(Auto), string(On), string(Off)}; !slices.Contains(modes, string(s.CCAPIO)) {
		return suggest.Unknown("CCAPIO mode", string(s.CCAPIO), modes)
	}
	if s.Timeout < 0 || s.Settle < 0 {
		return errors.New("the timeout and the settle time cannot be negative")
	}
	for _, name := range s.AlsoUnmanage {
		if !isCRDName(name) {
			return fmt.Errorf("cannot unmanage %q: give a CRD's full name, such as machines.cluster.x-k8s.io", name)
		}
	}
	return nil
}

func isCRDName(name string) bool {
	return len(validation.IsDNS1123Subdomain(name)) == 0 && strings.Count(name, ".") >= 2
}

func (s *settings) parseWebhooks() (err error) {
	s.namespaceSelector, err = webhook.ParseSelector(s.WebhookNamespaceSelector)
	if err != nil {
		return fmt.Errorf("webhook namespace selector: %w", err)
	}
	s.objectSelector, err = webhook.ParseSelector(s.WebhookObjectSelector)
	if err != nil {
		return fmt.Errorf("webhook object selector: %w", err)
	}
	if s.ConversionService != "" {
		s.conversionService.Namespace, s.conversionService.Name, _ = strings.Cut(s.ConversionService, "/")
		if !isServiceName(s.conversionService) {
			return fmt.Errorf("conversion service %q is not NAMESPACE/NAME", s.ConversionService)
		}
	}
	return nil
}

func isServiceName(service types.NamespacedName) bool {
	return len(validation.IsDNS1123Label(service.Namespace))+len(validation.IsDNS1123Label(service.Name)) == 0
}

func (s *settings) checkContracts(bundle *Bundle) error {
	if !crd.IsContract(s.Contract) {
		return fmt.Errorf("contract %q is not a valid version, such as v1beta1", s.Contract)
	}
	for _, name := range slices.Sorted(maps.Keys(s.ContractLabels)) {
		in := bundle.crd(name)
		if in == nil {
			return fmt.Errorf("contract label: the input has no CRD %q%s", name, suggest.Hint(name, bundle.crdNames()))
		}
		served := in.crd.Served()
		if len(s.ContractLabels[name]) == 0 {
			return fmt.Errorf("contract label of %s: no version is given", name)
		}
		for _, version := range s.ContractLabels[name] {
			if !slices.Contains(served, version) {
				return fmt.Errorf("contract label of %s: it serves %s, not %q", name, strings.Join(served, " and "),
					version)
			}
		}
	}
	return nil
}

// begin announces a step other than the wait for CCAPIO, and returns its context.
func (s *settings) begin(ctx context.Context, format string, args ...any) (context.Context, context.CancelFunc) {
	s.announce(format, args...)
	return context.WithTimeout(ctx, max(s.Timeout, 30*time.Second))
}

func (s *settings) hint(option string) string { return phrase.Hints(s.Hints).For(option) }

func (s *settings) announce(format string, args ...any) {
	if s.Progress != nil {
		s.Progress(fmt.Sprintf(format, args...))
	}
}
