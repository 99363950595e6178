# Parley and PostgreSQL. The variables come from a .env beside this file: see deploy/env.example.
name: parley

services:
  parley:
    build: .
    restart: unless-stopped
    user: ${PARLEY_USER:-65532:65532}
    environment:
      # Not in the database URL, where "@", "/", "#" and "%" would need escaping.
      # Other secrets go in deploy/compose/.env: a variable set here would hide what the console writes there.
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a database password and put it in .env}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      # The folder and not the file, since the console and many editors save by renaming.
      - ./deploy/compose:/data
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, parley, health]
      interval: 10s
      timeout: 5s
      start_period: 30s
    stop_grace_period: 30s # Parley finishes its work for up to 25 s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: parley
      POSTGRES_DB: parley
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a database password and put it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP: the server that sets up a new volume answers on the socket, and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=parley]
      interval: 5s
      timeout: 5s
      start_period: 60s
    shm_size: 256mb

volumes:
  postgres:
