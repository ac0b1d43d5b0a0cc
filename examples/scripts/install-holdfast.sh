#!/bin/sh
# Puts holdfast in a folder, from the URL that holds the files of `make dist`, if its checksum is right.
set -eu
[ $# -eq 2 ] && [ -n "$1" ] || { echo "usage: install-holdfast.sh URL FOLDER" >&2; exit 2; }
binary=holdfast-linux-amd64
download=$(mktemp -d)
trap 'rm -rf "$download"' EXIT

for file in $binary SHA256SUMS; do
  curl --fail --silent --show-error --location --retry 3 --output "$download/$file" "${1%/}/$file"
done
(cd "$download" && grep " [ *]$binary\$" SHA256SUMS | sha256sum --check --strict)
mkdir -p "$2"
install -m 755 "$download/$binary" "$2/holdfast"
