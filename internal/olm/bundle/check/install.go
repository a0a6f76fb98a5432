package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply/validity"
	"github.com/purser/purser/internal/olm/bundle/csvinstall"
	"github.com/purser/purser/internal/olm/fbc"
)

type install struct {
	Strategy string          `json:"strategy"`
	Spec     csvinstall.Spec `json:"spec"`
}

func inInstall(steps ...string) []string { return slices.Concat([]string{"spec", "install"}, steps) }

func (c *CSV) hasDeployment(name string) bool {
	return slices.ContainsFunc(c.Spec.Install.Spec.Deployments, func(d csvinstall.Deployment) bool { return d.Name == name })
}

// ContainerImages checks that the images of the Deployments can be mirrored.
func (c *CSV) ContainerImages() []Problem {
	if c.Spec.Install == nil {
		return nil
	}
	var problems []Problem
	for i, d := range c.Spec.Install.Spec.Deployments {
		check := func(list string, containers []corev1.Container) {
			for j, container := range containers {
				p := Image(fmt.Sprintf("the image of the container %q of %q", container.Name, d.Name), container.Image)
				if p != nil && container.Image != "" { // an empty one makes the Deployment invalid
					p.Path = inInstall("spec", "deployments", strconv.Itoa(i),
						"spec", "template", "spec", list, strconv.Itoa(j), "image")
					problems = append(problems, *p)
				}
			}
		}
		check("initContainers", d.Spec.Template.Spec.InitContainers)
		check("containers", d.Spec.Template.Spec.Containers)
	}
	return problems
}

func (c *csvCheck) install() {
	const addDeployment = "add the operator's Deployment under spec.install.spec.deployments"
	strategy, spec := c.Spec.Install.Strategy, &c.Spec.Install.Spec
	if strategy != "deployment" {
		c.add(Problem{Rule: InvalidCSV, Path: inInstall("strategy"), Key: "strategy", Remedy: "write strategy: deployment",
			Message: fmt.Sprintf(`spec.install.strategy is %q, but OLM knows only "deployment"`, strategy)})
	}
	if spec.Deployments == nil {
		c.add(Problem{Rule: InvalidCSV, Path: inInstall("spec"), Key: "deployments", Remedy: addDeployment,
			Message: "spec.install.spec.deployments is missing"})
	} else if len(spec.Deployments) == 0 {
		c.add(Problem{Rule: As(diag.Warning, InvalidCSV), Path: inInstall("spec", "deployments"), Key: "deployments",
			Message: "spec.install.spec.deployments is empty, so no operator runs", Remedy: addDeployment})
	}
	for i := range spec.Deployments {
		at := inInstall("spec", "deployments", strconv.Itoa(i))
		c.deployment(at, &spec.Deployments[i])
		c.serviceAccount(at, &spec.Deployments[i])
	}
	c.permissions("permissions", spec.Permissions)
	c.permissions("clusterPermissions", spec.ClusterPermissions)
}

func (c *csvCheck) deployment(at []string, d *csvinstall.Deployment) {
	pod := d.Spec.Template.Spec
	if c.serves(d.Name) {
		pod = withCertificates(pod)
		if service := serviceName(d.Name); len(service) > validation.DNS1035LabelMaxLength {
			c.add(Problem{Rule: InvalidDeployment, Path: slices.Concat(at, []string{"name"}), Key: d.Name + " service",
				Message: fmt.Sprintf("OLMv0 cannot create the Service %q for the Deployment's webhooks or API services, "+
					"because that name has more than 63 characters", service),
				Remedy: "shorten the Deployment's name to 55 characters"})
		}
	}
	c.refused(at, fmt.Sprintf("the Deployment %q", d.Name), slices.Concat(
		validity.Value(validity.Path{"name"}, d.Name, validation.IsDNS1123Subdomain(d.Name)),
		validity.Labels(validity.Path{"label"}, d.Labels),
		validity.Controller(validity.Path{"spec"}, d.Spec.Selector, &d.Spec.Template),
		validity.Strategy(validity.Path{"spec", "strategy"}, d.Spec.Strategy),
		validity.Metadata(validity.Path{"spec", "template", "metadata"}, d.Spec.Template.ObjectMeta),
		validity.Pod(validity.Path{"spec", "template", "spec"}, &pod),
	))
}

// refused adds a problem for each refusal of what, whose fields are under at.
func (c *csvCheck) refused(at []string, what string, refusals []validity.Refusal) {
	for _, r := range refusals {
		p := Refused(InvalidDeployment, what, r)
		p.Path = slices.Concat(at, p.Path)
		c.add(p)
	}
}

// Refused words a refusal of what, as in `the Deployment "op"`.
func Refused(r diag.Rule, what string, refusal validity.Refusal) Problem {
	return Problem{Rule: r, Path: refusal.Path, Key: what + " " + strings.Join(refusal.Path.Names(), "."),
		Message: fmt.Sprintf("the API server refuses %s: %s", what, refusal), Remedy: "correct the field"}
}

// serves reports whether OLM gives the Deployment a serving certificate.
func (c *CSV) serves(name string) bool {
	return slices.ContainsFunc(c.Spec.Webhooks, func(w webhook) bool { return w.DeploymentName == name }) ||
		slices.ContainsFunc(c.Spec.APIServices.Owned, func(api fbc.APIService) bool { return api.DeploymentName == name })
}

// serviceName names the Service that OLM creates for such a Deployment.
func serviceName(deployment string) string {
	return strings.ReplaceAll(deployment, ".", "-") + "-service"
}

var (
	certificateVolumes = []string{"webhook-cert", "apiservice-cert"}
	certificateDirs    = []string{"/tmp/k8s-webhook-server/serving-certs", "/apiserver.local.config/certificates"}
)

// withCertificates returns a copy of pod that has a volume for each mount that OLM supplies or replaces.
func withCertificates(pod corev1.PodSpec) corev1.PodSpec {
	pod.Volumes = slices.Clip(pod.Volumes)
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, mount := range container.VolumeMounts {
			supplied := slices.Contains(certificateVolumes, mount.Name) ||
				slices.Contains(certificateDirs, path.Clean(mount.MountPath))
			if supplied && !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
				pod.Volumes = append(pod.Volumes, corev1.Volume{Name: mount.Name})
			}
		}
	}
	return pod
}

func (c *csvCheck) serviceAccount(at []string, d *csvinstall.Deployment) {
	pod, spec := &d.Spec.Template.Spec, &c.Spec.Install.Spec
	name := cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")
	grants := func(p csvinstall.Permission) bool { return p.ServiceAccountName == name }
	if name == "default" || slices.ContainsFunc(spec.Permissions, grants) || slices.ContainsFunc(spec.ClusterPermissions, grants) ||
		c.shipped.hasServiceAccount(name) {
		return
	}
	c.add(Problem{
		Rule: As(diag.Warning, InvalidDeployment), Key: d.Name + " serviceAccountName",
		Path: slices.Concat(at, []string{"spec", "template", "spec", "serviceAccountName"}),
		Message: fmt.Sprintf("the Deployment %q runs as the ServiceAccount %q, which the bundle does not create, "+
			"so it has no pod until something else does", d.Name, name),
		Remedy: "name the ServiceAccount in spec.install.spec.permissions, from which OLM creates it",
	})
}

func (c *csvCheck) permissions(list string, permissions []csvinstall.Permission) {
	for i, p := range permissions {
		refusals := validity.Rules(nil, p.Rules, list == "permissions")
		if p.Rules == nil {
			refusals = append(refusals, validity.Refusal{Path: validity.Path{"rules"}, Reason: "is required, and may be []"})
		}
		if name := p.ServiceAccountName; name != "" {
			complaints := validation.IsDNS1123Subdomain(name)
			refusals = append(refusals, validity.Value(validity.Path{"serviceAccountName"}, name, complaints)...)
		}
		c.refused(inInstall("spec", list, strconv.Itoa(i)), fmt.Sprintf("the %s of %q", list, p.ServiceAccountName), refusals)
	}
}
