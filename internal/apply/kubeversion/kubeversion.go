// Package kubeversion says which Kubernetes each version of OpenShift is built on.
package kubeversion

// Minor returns N of the Kubernetes 1.N in OpenShift major.minor, which is 4.1 or later.
func Minor(major, minor uint64) uint64 {
	switch {
	case major > 4: // 5.0 is the twin of 4.23
		return minor + 36
	case minor < 3: // OpenShift skipped Kubernetes 1.15
		return minor + 12
	}
	return minor + 13
}
