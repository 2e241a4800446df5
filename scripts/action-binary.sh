#!/usr/bin/env bash
# Gets the Action its binary. Everything after that is Go: see internal/cli/action.
set -euo pipefail

folder="$RUNNER_TEMP/sigil-ci-bin"
binary="$folder/sigil-ci"
mkdir -p "$folder"

fail() { echo "::error title=sigil-ci::$1"; exit 1; }
sha256() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }
get() { curl --fail --silent --show-error --location --retry 3 --max-time 300 "$@"; }
# The token goes by a pipe, as anyone on the machine can read a command line. curl sends it to no other host.
get_private() { get --header @<(echo "Authorization: Bearer $INPUT_RELEASE_TOKEN") "$@"; }

# fetch downloads one of the release's files. Those of a private repository are served only by the API.
fetch() {
  if [[ -n "$INPUT_RELEASE_URL" || -z "$INPUT_RELEASE_TOKEN" ]]; then
    get --output "$folder/$1" --url "$release/$1"
    return
  fi
  local asset
  asset="$(get_private --url "$GITHUB_API_URL/repos/$ACTION_REPOSITORY/releases/tags/$tag" |
    jq --exit-status --raw-output --arg name "$1" '.assets[] | select(.name == $name) | .url')" &&
    get_private --header 'Accept: application/octet-stream' --output "$folder/$1" --url "$asset"
}

# release_tag prints the release that the Action is used at, by its tag or by that tag's commit, if there is one.
release_tag() {
  local version='v[0-9]+\.[0-9]+\.[0-9]+[0-9A-Za-z.+-]*' header=''
  if [[ "$ACTION_REF" =~ ^$version$ ]]; then
    echo "$ACTION_REF"
  elif [[ "$ACTION_REF" =~ ^[0-9a-f]{40}$ ]]; then
    [ -z "$INPUT_RELEASE_TOKEN" ] || header="Authorization: Basic $(printf 'x-access-token:%s' "$INPUT_RELEASE_TOKEN" | base64 | tr -d '\n')"
    header="$header" GIT_TERMINAL_PROMPT=0 git -C "$folder" --config-env=http.extraHeader=header \
      ls-remote --tags "$GITHUB_SERVER_URL/$ACTION_REPOSITORY.git" |
      sed -nE "s#^${ACTION_REF}[[:space:]]+refs/tags/($version)(\^\{\})?\$#\1#p" | sed -n 1p || true
  fi
}

source_hash() {
  cd "$GITHUB_ACTION_PATH"
  find go.mod go.sum app cmd decide examples/workflows ghclient internal ledger twins -type f ! -name '*_test.go' -exec git hash-object --no-filters -- {} + -print |
    LC_ALL=C sort | sha256 | cut -c1-32
}

download() {
  echo "binary=$binary" >>"$GITHUB_OUTPUT"
  case "$RUNNER_OS" in
    Linux) os=linux ;;
    macOS) os=darwin ;;
    *) fail "sigil-ci runs on Linux and macOS; use runs-on: ubuntu-24.04" ;;
  esac
  case "$RUNNER_ARCH" in
    X64) arch=amd64 ;;
    ARM64) arch=arm64 ;;
    *) arch=other ;;
  esac
  release="${INPUT_RELEASE_URL%/}"
  if [ -z "$release" ]; then
    tag="$(release_tag)"
    release="${tag:+$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$tag}"
  fi

  listed='' archive=''
  if [ -n "$release" ] && fetch checksums.txt; then
    read -r listed archive < <(tr -d '\r' <"$folder/checksums.txt" | grep -E "^[0-9a-f]{64} +sigil-ci_[0-9A-Za-z.+-]+_${os}_${arch}\.tar\.gz$") || true
  fi
  if [ -z "$archive" ] || ! fetch "$archive"; then
    [ -z "$INPUT_CHECKSUM" ] || fail "checksum is set, and there is no release archive to check; use the Action at a release's tag, or set release-url"
    echo "There is no release archive for this ref, so sigil-ci is built from its source. For a private copy, set release-token."
    hash="$(source_hash)"
    echo "source-hash=$hash" >>"$GITHUB_OUTPUT"
    return
  fi
  actual="$(sha256 <"$folder/$archive" | cut -c1-64)"
  pinned="$(printf %s "${INPUT_CHECKSUM:-$listed}" | tr -d '[:space:]' | tr A-F a-f)"
  [ "$actual" = "$listed" ] || fail "$archive does not match checksums.txt, so it was not run"
  [ "$actual" = "$pinned" ] || fail "$archive has the SHA-256 $actual, not that of the checksum input, so it was not run"
  tar -xzf "$folder/$archive" -C "$folder" sigil-ci
}

build() {
  command -v go >/dev/null || fail "building sigil-ci needs Go; add actions/setup-go before this step, or use the Action at a release's tag"
  # The version is part of what an eval's results depend on, so another source must have another.
  version="source-$(source_hash | cut -c1-12)"
  cd "$GITHUB_ACTION_PATH"
  CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off go build -buildvcs=false \
    -ldflags "-s -w -X github.com/sigil-ci/sigil-ci/internal/cli.stampedVersion=$version" -o "$binary" ./cmd/sigil-ci
}

case "$1" in
  download) download ;;
  build) build ;;
esac
