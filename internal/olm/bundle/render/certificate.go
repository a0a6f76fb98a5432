package render

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CertificateProvider is what issues the serving certificates of webhooks.
type CertificateProvider string

// The providers. The zero value means OpenShift.
const (
	OpenShift   CertificateProvider = "openshift"
	CertManager CertificateProvider = "cert-manager"
)

// certificateName names both the Secret and cert-manager's Certificate.
func certificateName(deployment string) string { return withSuffix(serviceName(deployment), "cert") }

func (r *renderer) serviceAnnotations(deployment string) map[string]string {
	if r.opts.Certificates == CertManager {
		return nil
	}
	return map[string]string{"service.beta.openshift.io/serving-cert-secret-name": certificateName(deployment)}
}

// injectionAnnotations ask the provider to put its CA into a webhook configuration or CRD.
func (r *renderer) injectionAnnotations(deployment string) map[string]string {
	if r.opts.Certificates == CertManager {
		return map[string]string{"cert-manager.io/inject-ca-from": r.opts.Namespace + "/" + certificateName(deployment)}
	}
	return map[string]string{"service.beta.openshift.io/inject-cabundle": "true"}
}

type issuer struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		SelfSigned struct{} `json:"selfSigned"`
	} `json:"spec"`
}

type certificate struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec certificateSpec `json:"spec"`
}

type certificateSpec struct {
	SecretName  string                      `json:"secretName"`
	CommonName  string                      `json:"commonName,omitempty"`
	DNSNames    []string                    `json:"dnsNames"`
	Usages      []string                    `json:"usages"`
	IssuerRef   corev1.LocalObjectReference `json:"issuerRef"`
	Duration    string                      `json:"duration"`
	RenewBefore string                      `json:"renewBefore"`
}

func (r *renderer) addCertificate(deployment string) {
	if r.opts.Certificates != CertManager {
		return
	}
	name, host := certificateName(deployment), serviceName(deployment)+"."+r.opts.Namespace
	spec := certificateSpec{
		SecretName:  name,
		DNSNames:    []string{host, host + ".svc", host + ".svc.cluster.local"},
		Usages:      []string{"server auth"},
		IssuerRef:   corev1.LocalObjectReference{Name: withSuffix(name, "selfsigned-issuer")},
		Duration:    "17520h0m0s", // 730 days
		RenewBefore: "24h0m0s",
	}
	const maxCommonName = 64 // X.509's limit; clients go by DNSNames
	if len(host) <= maxCommonName {
		spec.CommonName = host
	}
	r.generate("Issuer", &issuer{ObjectMeta: metav1.ObjectMeta{Name: spec.IssuerRef.Name, Namespace: r.opts.Namespace}})
	r.generate("Certificate", &certificate{metav1.ObjectMeta{Name: name, Namespace: r.opts.Namespace}, spec})
}

// certificateMounts are the two paths at which OLMv0 mounts certificates.
var certificateMounts = []struct{ volume, dir, cert, key string }{
	{"webhook-cert", "/tmp/k8s-webhook-server/serving-certs", "tls.crt", "tls.key"},
	{"apiservice-cert", "/apiserver.local.config/certificates", "apiserver.crt", "apiserver.key"},
}

// mountCertificate puts the Secret into every container, replacing any volume with those names or paths.
func mountCertificate(pod *corev1.PodSpec, secret string) {
	displaced := map[string]bool{}
	for _, c := range certificateMounts {
		displaced[c.volume] = true
		for _, container := range pod.Containers {
			for _, m := range container.VolumeMounts {
				displaced[m.Name] = displaced[m.Name] || path.Clean(m.MountPath) == c.dir
			}
		}
	}
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return displaced[v.Name] })
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = slices.DeleteFunc(containers[i].VolumeMounts,
				func(m corev1.VolumeMount) bool { return displaced[m.Name] })
		}
	}
	for _, c := range certificateMounts {
		source := &corev1.SecretVolumeSource{
			SecretName: secret,
			Items: []corev1.KeyToPath{
				{Key: corev1.TLSCertKey, Path: c.cert}, {Key: corev1.TLSPrivateKeyKey, Path: c.key},
			},
		}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: c.volume, VolumeSource: corev1.VolumeSource{Secret: source}})
		for i := range pod.Containers {
			pod.Containers[i].VolumeMounts = append(pod.Containers[i].VolumeMounts,
				corev1.VolumeMount{Name: c.volume, MountPath: c.dir})
		}
	}
}
