#!/bin/sh
# Writes the licences of all that is compiled into the binary to the given file.
set -eu
{
  echo "Go $(go env GOROOT)"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/parley | sort -u
} | while read -r name dir; do
  find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort | while read -r file; do
    printf '==== %s: %s\n\n' "$name" "${file##*/}"
    cat "$file"
    echo
  done
done >"$1"
