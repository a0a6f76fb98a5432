#!/usr/bin/env bash
# Fails if the exported Go API has changed incompatibly since the given commit.
set -euo pipefail
cd "$(dirname "$0")/.."
released=$1
apidiff=$PWD/bin/apidiff
module=$(go list -m)

if [ "$(git rev-parse --is-shallow-repository 2>/dev/null)" != false ] && ! git cat-file -e "$released" 2>/dev/null; then
  echo "NOT CHECKED: comparing the Go API needs a clone with the history since $released" >&2
  exit 0
fi

old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT
git archive "$released" | tar -x -C "$old"
(cd "$old" && "$apidiff" -m -w released.api "$module")

# apidiff exits 0 whatever it finds.
broken=$("$apidiff" -m -incompatible "$old/released.api" "$module" 2>"$old/log") || { cat "$old/log" >&2; exit 2; }
if [ -n "$broken" ]; then
  printf 'incompatible changes to the Go API since %s:\n%s\n' "$released" "$broken" >&2
  exit 1
fi
echo "the Go API is compatible with $released"
