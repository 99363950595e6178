# The config that docker-compose.yml mounts. Secrets go in a .env in this folder.
listen: 0.0.0.0:8080 # inside the container; the host has it on loopback only
database: postgres://parley@postgres/parley # the password comes from PGPASSWORD

models:
  main:
    provider: offline # quotes the manual, until you name a real model

agents:
  assistant:
    model: main
    prompt: You are a helpful assistant.
    manual: true
