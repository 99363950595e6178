#!/bin/sh
# Writes the licences of the Go modules in the binary, and credits for PDFium, to the given file.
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
cat >>"$1" <<'END'
==== PDFium

To read PDFs, go-pdfium embeds a build of PDFium, which is the work of the PDFium Authors
and is under the BSD 3-Clause and Apache 2.0 licences. That build holds further libraries,
among them FreeType (of the FreeType Project), libjpeg-turbo (which draws on the work of the
Independent JPEG Group) and OpenJPEG. Their licences are in PDFium's source:
https://pdfium.googlesource.com/pdfium
END
