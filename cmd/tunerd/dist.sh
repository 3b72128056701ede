#!/usr/bin/env bash
# dist.sh ARCH...: writes a Linux archive for each into dist/, with SHA256SUMS. Needs git and GNU tar.
# One commit and one version of Go give the same bytes, whatever the folder, user, umask or date.
set -euo pipefail
cd "$(dirname "$0")/../.."
export LC_ALL=C CGO_ENABLED=0 GOOS=linux GOAMD64=v1 GOARM64=v8.0 GOFLAGS=-mod=readonly
unset GZIP TAR_OPTIONS

committed=$(git log -1 --format=%ct)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Lists the manual, the examples, the Python SDK that some of them use, and what the manual links to.
manual() {
  local linked
  mapfile -t linked < <(grep -ohE '\]\(\.\./[^)#]+' docs/*.md | cut -c6-)
  git ls-files -z README.md CHANGELOG.md LICENSE docs 'examples/*/*' sdk/executor/python "${linked[@]}"
}

# licences FOLDER: copies those of Go and of each module that is linked in.
licences() {
  {
    echo "go $(go env GOROOT)"
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/tunerd | sort -u
  } | while read -r module source; do
    mapfile -t found < <(find -H "$source" -mindepth 1 -maxdepth 1 -regextype posix-extended \
      -iregex '.*/((third_party_)?licen[cs]e|copying|notice|patents)[^/]*' ! -name '*.go')
    if [ ${#found[@]} = 0 ]; then
      echo "dist.sh: $module has no licence file in $source" >&2
      exit 1
    fi
    mkdir -p "$1/$module"
    cp -RL --no-preserve=mode "${found[@]}" "$1/$module"
  done
}

mkdir -p dist
rm -f dist/tunerd-*-linux-*.tar.gz dist/SHA256SUMS
for arch in "$@"; do
  export GOARCH=$arch
  go build -buildvcs=true -trimpath -ldflags='-s -w' -o "$stage/tunerd" ./cmd/tunerd
  name=tunerd-$(go version -m "$stage/tunerd" | awk '$1 == "mod" { print $3 }')-linux-$arch
  mkdir "$stage/$name"
  mv "$stage/tunerd" "$stage/$name"
  manual | tar -cf - --null -T - | tar -xf - -C "$stage/$name"
  cp pipeline/pipeline.schema.json "$stage/$name"
  licences "$stage/$name/licenses"
  tar -cf - -C "$stage" --format=gnu --sort=name --mtime="@$committed" --owner=0 --group=0 --numeric-owner \
    --mode='u=rwX,go=rX,a-st' "$name" | gzip -n >"dist/$name.tar.gz"
done
cd dist
sha256sum tunerd-*-linux-*.tar.gz | tee SHA256SUMS
