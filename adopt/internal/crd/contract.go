package crd

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const contractPrefix = "cluster.x-k8s.io/"

var contractPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)
})

// IsContract reports whether name has the form of a Cluster API contract version.
func IsContract(name string) bool { return contractPattern().MatchString(name) }

// Contracts holds a CRD's contract labels. Each says which of the CRD's
// versions, joined by underscores, meet one version of the Cluster API contract.
type Contracts map[string]string

// Contracts picks the contract labels out of c's labels.
func (c *CRD) Contracts() Contracts {
	found := Contracts{}
	for key, value := range c.Metadata.Labels {
		if contract, ok := strings.CutPrefix(key, contractPrefix); ok && IsContract(contract) {
			found[key] = value
		}
	}
	return found
}

// ChooseContracts returns the contract labels that input should have on the
// cluster. Its own are kept. A provider's CRD with none gets that of contract,
// for which override, if given, names the versions. Other live labels stay as
// far as they name versions that input serves.
func ChooseContracts(input, live *CRD, contract string, override []string) Contracts {
	served := input.Served()
	chosen := Contracts{}
	for key, value := range live.Contracts() {
		versions := slices.DeleteFunc(strings.Split(value, "_"), func(v string) bool { return !slices.Contains(served, v) })
		if len(versions) > 0 {
			chosen[key] = strings.Join(versions, "_")
		}
	}
	own := input.Contracts()
	maps.Copy(chosen, own)
	switch key := contractPrefix + contract; {
	case len(override) > 0:
		chosen[key] = strings.Join(override, "_")
	case len(own) > 0 || isCore(input.Name()) || len(served) == 0:
	case slices.Contains(served, input.Storage()):
		chosen[key] = input.Storage()
	default:
		// Controllers could not read a storage version that is not served.
		chosen[key] = served[len(served)-1]
	}
	return chosen
}

// Unserved returns, as sorted KEY=VALUE, the labels that name a version that c does not serve.
func (labels Contracts) Unserved(c *CRD) []string {
	var stale []string
	for key, value := range labels {
		if slices.ContainsFunc(strings.Split(value, "_"), func(v string) bool { return !slices.Contains(c.Served(), v) }) {
			stale = append(stale, key+"="+value)
		}
	}
	slices.Sort(stale)
	return stale
}
