package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/purser/purser/internal/olm/fbc"
)

// CSV is a ClusterServiceVersion as OLMv0 reads it. Some fields are here only because OLM fails to decode a value
// of the wrong type.
type CSV struct {
	Metadata fbc.ObjectMeta `json:"metadata"`
	Spec     struct {
		fbc.CSVSpec
		Replaces      string             `json:"replaces"`
		Skips         []string           `json:"skips"`
		RelatedImages []fbc.RelatedImage `json:"relatedImages"`
		Install       *install           `json:"install"`
		Webhooks      []webhook          `json:"webhookdefinitions"`

		Icon []struct {
			Data      string `json:"base64data"`
			MediaType string `json:"mediatype"`
		} `json:"icon"`
		Labels      map[string]string     `json:"labels"`
		Annotations map[string]string     `json:"annotations"`
		Selector    *metav1.LabelSelector `json:"selector"`
		Cleanup     struct {
			Enabled bool `json:"enabled"`
		} `json:"cleanup"`
	} `json:"spec"`
}

// Summary returns what a catalog's olm.csv.metadata has of c.
func (c *CSV) Summary() *fbc.CSVMetadata {
	return new((&fbc.CSV{Metadata: c.Metadata, Spec: c.Spec.CSVSpec}).Summary())
}

// Shipped has the JSON of the manifests that a CSV refers to.
type Shipped struct{ CRDs, ServiceAccounts [][]byte }

// Add keeps a manifest, if its kind is one of those.
func (s *Shipped) Add(kind string, data []byte) {
	switch kind {
	case kindCRD:
		s.CRDs = append(s.CRDs, data)
	case "ServiceAccount":
		s.ServiceAccounts = append(s.ServiceAccounts, data)
	}
}

type named struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
}

func (s *Shipped) hasServiceAccount(name string) bool {
	return slices.ContainsFunc(s.ServiceAccounts, func(data []byte) bool {
		var account named
		return json.Unmarshal(data, &account, fbc.Loose) == nil && account.Metadata.Name == name
	})
}

// csvCheck collects the problems of one CSV.
type csvCheck struct {
	*CSV
	shipped  *Shipped
	problems []Problem
}

// Runtime checks what c has OLMv0 create: Deployments, permissions, API services and webhooks. It finds nothing if
// there is no spec.install.
func (c *CSV) Runtime(shipped *Shipped) []Problem {
	if c.Spec.Install == nil {
		return nil
	}
	check := csvCheck{CSV: c, shipped: shipped}
	check.install()
	check.apiServices("owned", c.Spec.APIServices.Owned)
	check.apiServices("required", c.Spec.APIServices.Required)
	check.webhooks()
	return check.problems
}

func (c *csvCheck) add(p Problem) { c.problems = append(c.problems, p) }

const nameADeployment = "set deploymentName to one of spec.install.spec.deployments"

func (c *csvCheck) apiServices(list string, apis []fbc.APIService) {
	for i, api := range apis {
		name := strings.Trim(api.Version+"."+api.Group, ".")
		p := Problem{Rule: InvalidCSV, Path: []string{"spec", "apiservicedefinitions", list, strconv.Itoa(i)}, Key: name}
		switch {
		case api.Group == "" || api.Version == "" || api.Kind == "":
			p.Message, p.Remedy = fmt.Sprintf("the API service %q lacks a group, a version or a kind", name), "give it all three"
		case list == "owned" && !c.hasDeployment(api.DeploymentName):
			p.Message = fmt.Sprintf("the API service %q is served by the unknown Deployment %q", name, api.DeploymentName)
			p.Remedy = nameADeployment
		default:
			continue
		}
		c.add(p)
	}
}
