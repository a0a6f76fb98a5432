#!/usr/bin/env bash
# Builds the release archives into dist/: hack/dist.sh VERSION OS/ARCH...
# "make dist" first builds bin/purser, which writes the completions.
set -euo pipefail
version=$1
shift

rm -rf dist
mkdir dist
for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  name=purser_${version}_${os}_${arch}
  stage=dist/$name
  mkdir -p "$stage/completions"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -o "$stage/" \
    -ldflags "-s -w -X github.com/purser/purser/internal/cli/command.buildVersion=$version" ./cmd/purser
  cp LICENSE README.md "$stage"
  for shell in bash zsh fish powershell; do
    bin/purser completion "$shell" >"$stage/completions/purser.${shell/powershell/ps1}"
  done
  if [[ $os == windows ]]; then
    (cd "$stage" && zip -qr "../$name.zip" .)
  else
    ln -s purser "$stage/kubectl-purser"
    ln -s purser "$stage/oc-purser"
    ln -s purser "$stage/kubectl_complete-purser"
    (cd "$stage" && tar -czf "../$name.tar.gz" -- *)
  fi
  rm -r "$stage"
done
(cd dist && shasum -a 256 purser_* >checksums.txt)
