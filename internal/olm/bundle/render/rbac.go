package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"math/big"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/purser/purser/internal/olm/bundle/csvinstall"
)

func (r *renderer) addPermissions() {
	install := r.csv.Spec.Install.Spec
	for _, p := range install.ClusterPermissions {
		r.grant(p, "")
	}
	for _, p := range install.Permissions {
		if r.opts.WatchNamespace == "" {
			seeNamespaces := rbacv1.PolicyRule{
				Verbs: []string{"get", "list", "watch"}, APIGroups: []string{""}, Resources: []string{"namespaces"},
			}
			p.Rules = append(slices.Clip(p.Rules), seeNamespaces)
		}
		r.grant(p, r.opts.WatchNamespace)
	}
}

// grant adds a ServiceAccount, a role and a binding: in namespace or, if that is empty, cluster-wide.
func (r *renderer) grant(p csvinstall.Permission, namespace string) {
	serviceAccount := cmp.Or(p.ServiceAccountName, "default")
	if serviceAccount != "default" {
		meta := metav1.ObjectMeta{Name: serviceAccount, Namespace: r.opts.Namespace}
		r.generate("ServiceAccount", &corev1.ServiceAccount{ObjectMeta: meta})
	}
	kind := "Role"
	if namespace == "" {
		kind = "ClusterRole"
	}
	meta := metav1.ObjectMeta{Name: hashedName(r.bundle.Name+"-"+serviceAccount, p), Namespace: namespace}
	// The cluster-wide kinds have the same fields.
	r.generate(kind, &rbacv1.Role{ObjectMeta: meta, Rules: p.Rules})
	r.generate(kind+"Binding", &rbacv1.RoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: meta.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: serviceAccount, Namespace: r.opts.Namespace}},
	})
}

const maxNameLength = 63

// hashedName gives OLMv1's name for a role, which is one character too long when it just fits without the hyphen.
func hashedName(base string, p csvinstall.Permission) string {
	sum := sha256.New224()
	_ = json.NewEncoder(sum).Encode(p) // strings always encode
	hash := new(big.Int).SetBytes(sum.Sum(nil)).Text(36)
	if len(base)+len(hash) > maxNameLength {
		base = base[:maxNameLength-len(hash)-1]
	}
	return base + "-" + hash
}
