- id: purser-payload-check
  name: check release manifests
  language: golang
  entry: purser payload check
  args: [manifests]
  files: ^manifests/
  pass_filenames: false
- id: purser-catalog-validate
  name: validate the operator catalog
  language: golang
  entry: purser catalog validate
  args: [catalog]
  files: ^catalog/
  pass_filenames: false
