package crd

import (
	"cmp"
	"maps"

	"k8s.io/apimachinery/pkg/types"
)

// Conversion is a CRD's spec.conversion.
type Conversion struct {
	Strategy string `json:"strategy,omitempty"`
	Webhook  struct {
		ClientConfig             Endpoint `json:"clientConfig"`
		ConversionReviewVersions []string `json:"conversionReviewVersions,omitempty"`
	} `json:"webhook,omitzero"`
}

// IsWebhook reports whether a webhook converts the CRD's objects.
func (c *Conversion) IsWebhook() bool { return c.Strategy == "Webhook" }

// Endpoint is where the webhook is.
func (c *Conversion) Endpoint() *Endpoint { return &c.Webhook.ClientConfig }

// Backend is what is known about a Service.
type Backend struct {
	Exists bool
	// Ready means that some endpoint would answer.
	Ready bool
	// ServiceCA means that OpenShift's service CA signs its certificate.
	ServiceCA bool
	// Err is why the rest could not be found out.
	Err error
}

// Backends holds the Services that the input or the adopter names.
type Backends map[types.NamespacedName]Backend

// Route says whose conversion webhook a CRD ends up with.
type Route int

// The routes.
const (
	NoWebhook  Route = iota
	Inherited        // the live one, as the input has none
	Overruled        // the live one, as the input's looks like a placeholder
	Asked            // the one asked for, which displaces no other
	Redirected       // the one asked for, in place of the live one
	Dropped          // none, although there is a live one
)

// ConversionChoice is a CRD's conversion once it is adopted.
type ConversionChoice struct {
	Route Route
	Conversion
	// Injectors replaces the input's annotations of that type.
	Injectors map[string]string
}

// Continues reports whether the chosen webhook is the one that the server already calls, with the same trust.
func (c *ConversionChoice) Continues(live *Conversion) bool {
	from, to := *live.Endpoint(), *c.Endpoint()
	from.Service.Port, to.Service.Port = cmp.Or(from.Service.Port, 443), cmp.Or(to.Service.Port, 443)
	return live.IsWebhook() && from == to
}

// ChooseConversion decides how input's objects are converted. A target, unless
// it is zero, is the adopter's Service, which gets every CRD with several versions.
// With drop, a live webhook goes if neither the input nor the target gives one.
//
// The live webhook and its bundle are repeated in the result where they stay,
// since applying without them would remove whatever part an earlier run set.
func ChooseConversion(input, live *CRD, target types.NamespacedName, drop bool, backends Backends) ConversionChoice {
	want := ConversionChoice{Asked, input.Spec.Conversion, Injectors(input.Metadata.Annotations)}
	have := ConversionChoice{Inherited, live.Spec.Conversion, Injectors(live.Metadata.Annotations)}
	if !want.Endpoint().HasCertificate() {
		want.Endpoint().CABundle = ""
	}
	insisted := target.Name != "" && len(input.Spec.Versions) > 1
	if insisted {
		want.pointAt(target, &have, backends[target])
	}
	from, to := have.Endpoint(), want.Endpoint()
	backend := backends[to.Service.Key()]
	switch {
	case !have.IsWebhook() && !want.IsWebhook():
		want.Route = NoWebhook
	case !have.IsWebhook():
	case !want.IsWebhook() && drop:
		return ConversionChoice{Route: Dropped}
	case !want.IsWebhook():
		return have
	case from.String() == to.String():
		if len(want.Injectors) == 0 {
			want.Injectors = have.Injectors
		}
		// An injector would only undo a bundle from the input.
		if to.CABundle == "" || from.CABundle != "" && len(have.Injectors) > 0 {
			to.CABundle = from.CABundle
		}
	case !insisted && !backend.Exists && (to.URL == "" || to.CABundle == ""):
		have.Route = Overruled
		return have
	default:
		want.Route = Redirected
		want.inheritTrust(&have, backend)
	}
	return want
}

func (c *ConversionChoice) pointAt(target types.NamespacedName, live *ConversionChoice, backend Backend) {
	if c.IsWebhook() && c.Endpoint().Service.Key() != target {
		// The input's trust was meant for the input's own server.
		c.Endpoint().CABundle = ""
		c.Injectors = signers(c.Injectors, backend)
	}
	if !c.IsWebhook() && live.Endpoint().Service.Key() == target {
		c.Conversion = live.Conversion
	}
	c.Strategy = "Webhook"
	endpoint := c.Endpoint()
	if endpoint.Service.Name == "" {
		endpoint.URL, endpoint.Service = "", Service{Path: "/convert", Port: 443}
	}
	endpoint.Service.Namespace, endpoint.Service.Name = target.Namespace, target.Name
	if len(c.Webhook.ConversionReviewVersions) == 0 {
		c.Webhook.ConversionReviewVersions = []string{"v1"}
	}
}

// inheritTrust keeps the old server's bundle only if its CA signs the new one too.
func (c *ConversionChoice) inheritTrust(old *ConversionChoice, backend Backend) {
	if c.Endpoint().CABundle != "" {
		return
	}
	if len(c.Injectors) == 0 {
		c.Injectors = signers(old.Injectors, backend)
	}
	if len(c.Injectors) > 0 && maps.Equal(c.Injectors, old.Injectors) {
		c.Endpoint().CABundle = old.Endpoint().CABundle
	}
}

// signers returns the injectors that are known to suit backend.
func signers(injectors map[string]string, backend Backend) map[string]string {
	if value, ok := injectors[serviceCAInjector]; ok && backend.ServiceCA {
		return map[string]string{serviceCAInjector: value}
	}
	return nil
}
