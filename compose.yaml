# The App on PostgreSQL, as one web process and two workers. See docs/app.md.
x-sigil: &sigil
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    database:
      condition: service_healthy
  environment:
    # A pull request's build has the network, and can reach the database. Only this password keeps it out.
    SIGIL_DATABASE_URL: postgres://sigil:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a long random string}@database/sigil
  volumes:
    - credentials:/credentials:ro
    - /data

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sigil
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sigil]
      interval: 2s
      retries: 30

  web:
    <<: *sigil
    command: serve --role web --listen :8080 --data-dir /data --credentials /credentials
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *sigil
    command: serve --role worker --data-dir /data --credentials /credentials
    deploy:
      replicas: 2
    # Docker's defaults forbid the namespaces and the /proc that the sandbox makes.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

  # docker compose run --rm setup --owner LOGIN --public-url URL
  setup:
    build: .
    profiles: [setup]
    network_mode: host
    entrypoint: [sigil-ci, app, setup, --data-dir, /data, --credentials, /credentials]
    volumes:
      - credentials:/credentials

volumes:
  credentials:
  database:
