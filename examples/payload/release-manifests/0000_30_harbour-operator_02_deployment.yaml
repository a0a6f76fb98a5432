apiVersion: apps/v1
kind: Deployment
metadata:
  name: harbour-operator
  namespace: openshift-harbour
  annotations:
    include.release.openshift.io/ibm-cloud-managed: "true"
    include.release.openshift.io/self-managed-high-availability: "true"
spec:
  selector:
    matchLabels: {app: harbour-operator}
  template:
    metadata:
      labels: {app: harbour-operator}
    spec:
      serviceAccountName: harbour-operator
      containers:
      - name: operator
        image: registry.example.com/harbour-operator:4.23.0
