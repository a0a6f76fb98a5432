apiVersion: apps/v1
kind: Deployment
metadata:
  name: update-advisor
  namespace: openshift-update-advisor
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
    release.openshift.io/feature-set: DevPreviewNoUpgrade
spec:
  selector:
    matchLabels: {app: update-advisor}
  template:
    metadata:
      labels: {app: update-advisor}
    spec:
      containers:
      - name: update-advisor
        image: {{.ReleaseImage}}
