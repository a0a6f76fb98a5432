package check

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/utils/ptr"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

const kindCRD = "CustomResourceDefinition"

// convertedCRD is what a CRD of either API version says of its conversion.
type convertedCRD struct {
	named
	APIVersion string `json:"apiVersion"`
	Spec       struct {
		PreserveUnknownFields *bool `json:"preserveUnknownFields"`
		Conversion            struct {
			Strategy string `json:"strategy"`
			Webhook  struct {
				ClientConfig *clientConfig `json:"clientConfig"`
			} `json:"webhook"`
			LegacyClientConfig *clientConfig `json:"webhookClientConfig"`
		} `json:"conversion"`
	} `json:"spec"`
}

type clientConfig struct {
	Service struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"service"`
}

// crd returns nil for a CRD that is missing or malformed, which other checks report.
func (s *Shipped) crd(name string) *convertedCRD {
	for _, data := range s.CRDs {
		var crd convertedCRD
		if bytes.Contains(data, []byte(name)) && json.Unmarshal(data, &crd, fbc.Loose) == nil && crd.Metadata.Name == name {
			return &crd
		}
	}
	return nil
}

// conversion checks the conversion webhook w, and adds its CRDs to converted.
func (c *csvCheck) conversion(at []string, w webhook, converted map[string]bool, refuse refuser) {
	if len(w.ConversionCRDs) == 0 {
		refuse("conversionCRDs", "converts no CRD", "list the CRDs in conversionCRDs")
	}
	for _, name := range w.ConversionCRDs {
		if converted[name] {
			c.add(Problem{Rule: ConversionTwice, Path: at, Key: name + " again", Remedy: "list the CRD once, in one webhook",
				Message: fmt.Sprintf("the webhook %q converts %s, whose conversion is already defined", w.GenerateName, name)})
			continue
		}
		converted[name] = true
		if !slices.ContainsFunc(c.Spec.CRDs.Owned, func(owned fbc.CRD) bool { return owned.Name == name }) {
			refuse(name, "converts "+name+", which the ClusterServiceVersion does not own",
				"list the CRD under spec.customresourcedefinitions.owned")
			continue
		}
		crd := c.shipped.crd(name)
		if crd == nil {
			continue
		}
		if ptr.Deref(crd.Spec.PreserveUnknownFields, strings.HasSuffix(crd.APIVersion, "/v1beta1")) {
			refuse(name, "converts "+name+", which preserves unknown fields", "set spec.preserveUnknownFields: false in the CRD")
		}
		c.ownConversion(crd, w)
	}
}

// ownConversion reports a CRD that names a webhook besides the one that OLM will give it.
func (c *csvCheck) ownConversion(crd *convertedCRD, w webhook) {
	own := cmp.Or(crd.Spec.Conversion.Webhook.ClientConfig, crd.Spec.Conversion.LegacyClientConfig)
	if crd.Spec.Conversion.Strategy != "Webhook" || own == nil {
		return
	}
	name, service := crd.Metadata.Name, serviceName(w.DeploymentName)
	p := Problem{Rule: ConversionTwice, CRD: name, Path: []string{"spec", "conversion"}, Key: name,
		Message: fmt.Sprintf("the CRD %s defines its own conversion, and so does the webhook %q", name, w.GenerateName)}
	if own.Service.Name == service {
		p.Rule = As(diag.Note, p.Rule)
		p.Remedy = fmt.Sprintf("make sure that the operator is installed in the namespace %q, which the CRD names",
			own.Service.Namespace)
	} else {
		p.Message += "; during an upgrade, conversion goes to a Service that OLM does not create"
		p.Remedy = "remove spec.conversion from the bundle's CRD or, if objects must never be written unconverted, " +
			"point it at the Service " + service
	}
	c.add(p)
}
