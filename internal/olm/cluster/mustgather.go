package cluster

import (
	"path/filepath"
	"regexp"
	"slices"
)

// gatheredPath matches where "oc adm inspect" puts a list, GROUP/PLURAL.yaml, and an object, GROUP/PLURAL/NAME.yaml.
var gatheredPath = regexp.MustCompile(
	`(?:^|/)(?:cluster-scoped-resources|namespaces/[^/]+)/([^/]+)/([a-z0-9]+)(?:/[^/.][^/]*)?\.yaml(?:\.gz)?$`)

// gathered is the resource that a file's place in a must-gather stands for. It is zero for any other file.
type gathered struct{ group, resource string }

func gatheredAt(path string) gathered {
	if match := gatheredPath.FindStringSubmatch(filepath.ToSlash(path)); match != nil {
		return gathered{match[1], match[2]}
	}
	return gathered{}
}

func (g gathered) wanted() bool {
	return slices.ContainsFunc(allKinds, func(k Kind) bool { return k.Group == g.group && k.Resource == g.resource })
}

// builtIn reports a resource of Kubernetes itself, such as Secrets. Through events and owner references
// these name our kinds all over a must-gather, and damage to one of their files costs nothing.
func (g gathered) builtIn() bool {
	return g.group == "core" ||
		g.group == "apps" && slices.Contains([]string{"daemonsets", "deployments", "replicasets", "statefulsets"}, g.resource)
}
