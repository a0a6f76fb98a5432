// Package csvinstall has the types of spec.install.spec in a ClusterServiceVersion: what an OLM creates for an
// operator. Upstream's types would bring a cluster client with them.
package csvinstall

import (
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// Spec is the spec of the install strategy "deployment".
type Spec struct {
	Deployments        []Deployment `json:"deployments"`
	Permissions        []Permission `json:"permissions"`
	ClusterPermissions []Permission `json:"clusterPermissions"`
}

// Deployment is one Deployment of the operator.
type Deployment struct {
	Name   string                `json:"name"`
	Labels map[string]string     `json:"label"`
	Spec   appsv1.DeploymentSpec `json:"spec"`
}

// Permission grants rules to a ServiceAccount. It is hashed into the name of its role, so its JSON must
// stay as upstream's.
type Permission struct {
	ServiceAccountName string              `json:"serviceAccountName"`
	Rules              []rbacv1.PolicyRule `json:"rules"`
}
