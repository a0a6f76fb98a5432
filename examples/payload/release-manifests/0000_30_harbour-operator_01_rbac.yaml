apiVersion: v1
kind: ServiceAccount
metadata:
  name: harbour-operator
  namespace: openshift-harbour
  annotations:
    # Fault: hosted clusters get the Deployment, but not its ServiceAccount.
    include.release.openshift.io/self-managed-high-availability: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: harbour-operator
  annotations:
    include.release.openshift.io/ibm-cloud-managed: "true"
    include.release.openshift.io/self-managed-high-availability: "true"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: harbour-operator, namespace: openshift-harbour}
