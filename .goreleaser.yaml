version: 2
project_name: parley

before:
  hooks: [deploy/notices.sh NOTICES]

builds:
  - main: ./cmd/parley
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    name_template: "parley_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    files: [LICENSE, NOTICES, README.md, docs, examples, deploy/parley.service]

checksum:
  name_template: checksums.txt

# The archives are left in dist/, so this works in any clone, wherever it is hosted.
release:
  disable: true
