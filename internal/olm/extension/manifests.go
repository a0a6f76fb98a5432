package extension

import (
	_ "embed" // for the CRDs
	"io"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/internal/olm/bundle/render"
)

// `go generate ./api/...` writes these.
var (
	//go:embed crds/olm.operatorframework.io_clustercatalogs.yaml
	catalogCRD string
	//go:embed crds/olm.operatorframework.io_clusterextensions.yaml
	extensionCRD string
)

// WriteCRDs writes the two CRDs as a YAML stream.
func WriteCRDs(w io.Writer) error {
	_, err := io.WriteString(w, catalogCRD+extensionCRD)
	return err
}

// Manifests describes a deployment of the controller.
type Manifests struct {
	Namespace, Image string
	// Args are added to the controller's command line.
	Args []string
	// PullSecret, if set, names a Secret in Namespace, of type kubernetes.io/dockerconfigjson, for all images.
	PullSecret string
}

// Write writes the CRDs, the namespace, the controller's permissions and its Deployment as a YAML stream.
func (m Manifests) Write(w io.Writer) error {
	if err := WriteCRDs(w); err != nil {
		return err
	}
	labels := map[string]string{"app.kubernetes.io/name": name}
	global := metav1.ObjectMeta{Name: name, Labels: labels}
	local := metav1.ObjectMeta{Name: name, Labels: labels, Namespace: m.Namespace}
	const rbac = "rbac.authorization.k8s.io/v1"
	for _, object := range []any{
		&corev1.Namespace{TypeMeta: typeMeta("v1", "Namespace"), ObjectMeta: metav1.ObjectMeta{Name: m.Namespace}},
		&corev1.ServiceAccount{TypeMeta: typeMeta("v1", "ServiceAccount"), ObjectMeta: local},
		&rbacv1.ClusterRole{TypeMeta: typeMeta(rbac, "ClusterRole"), ObjectMeta: global, Rules: permissions()},
		&rbacv1.ClusterRoleBinding{
			TypeMeta: typeMeta(rbac, "ClusterRoleBinding"), ObjectMeta: global,
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: name, Namespace: m.Namespace}},
		},
		&appsv1.Deployment{TypeMeta: typeMeta("apps/v1", "Deployment"), ObjectMeta: local, Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: m.pod()},
		}},
	} {
		if err := writeDocument(w, object); err != nil {
			return err
		}
	}
	return nil
}

func typeMeta(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

func writeDocument(w io.Writer, object any) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	delete(content, "status")
	text, err := yaml.Marshal(content)
	if err == nil {
		_, err = w.Write(append([]byte("---\n"), text...))
	}
	return err
}

func permissions() []rbacv1.PolicyRule {
	rule := func(group string, resources []string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: verbs}
	}
	var installed []string
	for _, kind := range render.Kinds() {
		installed = append(installed, kind.Resource)
	}
	return []rbacv1.PolicyRule{
		rule(olmv1.GroupVersion.Group,
			[]string{"clustercatalogs", "clustercatalogs/status", "clusterextensions", "clusterextensions/status"}, "get",
			"list", "watch", "patch"),
		rule("coordination.k8s.io", []string{"leases"}, "get", "create", "update"),
		rule("", []string{"events"}, "create", "patch"),
		rule("events.k8s.io", []string{"events"}, "create", "patch"),
		// A bundle may grant its operator anything.
		rule(rbacv1.GroupName, []string{"clusterroles", "roles"}, "bind", "escalate"),
		// To see whether a CRD that an upgrade drops still has objects.
		rule("*", []string{"*"}, "list"),
		// In any group, since a bundle's manifests are judged by kind alone.
		rule("*", installed, "get", "watch", "create", "patch", "delete"),
	}
}

func (m Manifests) pod() corev1.PodSpec {
	probe := func(path string) *corev1.Probe {
		return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path,
			Port: intstr.FromString("health")}}}
	}
	args := []string{"extension", "controller", "--leader-elect", "--metrics-addr=:8080", "--health-addr=:8081"}
	container := corev1.Container{
		Name:           "controller",
		Image:          m.Image,
		Args:           append(args, m.Args...),
		Ports:          []corev1.ContainerPort{{Name: "metrics", ContainerPort: 8080}, {Name: "health", ContainerPort: 8081}},
		LivenessProbe:  probe("/healthz"),
		ReadinessProbe: probe("/readyz"),
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("128Mi"),
		}},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			RunAsNonRoot:             new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		VolumeMounts:             []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}},
	}
	pod := corev1.PodSpec{
		ServiceAccountName: name,
		Volumes:            []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
	}
	if m.PullSecret != "" {
		const dir = "/etc/pull-secret"
		container.Args = append(container.Args, "--registry-config="+dir+"/"+corev1.DockerConfigJsonKey)
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "pull-secret", MountPath: dir, ReadOnly: true})
		secret := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: m.PullSecret}}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "pull-secret", VolumeSource: secret})
		pod.ImagePullSecrets = []corev1.LocalObjectReference{{Name: m.PullSecret}}
	}
	pod.Containers = []corev1.Container{container}
	return pod
}
