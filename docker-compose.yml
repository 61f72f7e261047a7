# There is no default secret, and the API will not listen until it has an admin's key:
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose run --rm migrate keys create platform:ops --admin
#   docker compose up --detach
#
# Settings go in .env, and so do the workers' STATELAYER_SECRET_* variables. To have the alerts too, on
# http://127.0.0.1:9090/alerts, start it with:
#
#   docker compose --profile monitoring up --detach

x-statelayer: &statelayer
  # `migrate` builds the image, and the other services depend on it.
  image: statelayer
  pull_policy: never
  environment:
    STATELAYER_URL: postgresql://statelayer@postgres/statelayer
    # Apart from the URL, so that it needs no escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a POSTGRES_PASSWORD in .env}
    # Every process gets these from .env or the shell. One that is missing or empty has its default.
    STATELAYER_PUBLIC_URL:
    STATELAYER_OIDC_ISSUER:
    STATELAYER_OIDC_AUDIENCE:
    STATELAYER_OIDC_CLIENT_ID:
    STATELAYER_OIDC_CLIENT_SECRET:
    STATELAYER_OIDC_PARAMETERS:
    STATELAYER_CORS_ORIGINS:
    STATELAYER_LOG_LEVEL:
    STATELAYER_LEASE_SECONDS:
    STATELAYER_DRAIN_SECONDS:
    STATELAYER_POLL_SECONDS:
    STATELAYER_POOL_SIZE:
    STATELAYER_DATABASE_TIMEOUT_SECONDS:
    STATELAYER_CACHE_BYTES:
    STATELAYER_MAX_VALUE_BYTES:
    STATELAYER_MAX_VALUE_DEPTH:
    STATELAYER_MAX_WRITES:
    STATELAYER_MAX_REQUEST_BYTES:
    STATELAYER_MAX_CONDITION_TERMS:
    STATELAYER_MAX_CONDITION_DEPTH:
    STATELAYER_MAX_PATTERN_READS:
    STATELAYER_MAX_SCAN_FACTS:
    STATELAYER_MAX_FILE_BYTES:
    STATELAYER_MAX_YAML_ALIASES:
    STATELAYER_MAX_STREAMS:
    STATELAYER_MAX_OUTPUT_BYTES:
    STATELAYER_MAX_QUEUED_WRITES:
    STATELAYER_MAX_QUEUED_BYTES:
    STATELAYER_MAX_RUNS_PER_ROOT:
  depends_on:
    migrate: {condition: service_completed_successfully}
  restart: unless-stopped
  # Longer than STATELAYER_DRAIN_SECONDS and the hand-back that follows it, even if the database has gone silent.
  stop_grace_period: 60s

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: statelayer
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a POSTGRES_PASSWORD in .env}
    volumes: [data:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP: the image's first, temporary server listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, statelayer]
      interval: 2s
      retries: 30
    restart: unless-stopped

  migrate:
    <<: *statelayer
    build: .
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}
    restart: "no"

  api:
    <<: *statelayer
    command: [serve, --host, 0.0.0.0, --no-worker, --metrics-host, 0.0.0.0, --metrics-port, "9700"]
    # The metrics port needs no key, so it is not published.
    ports: ["127.0.0.1:8700:8700"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8700/readyz')"]
      interval: 10s

  worker:
    <<: *statelayer
    command: [worker, --app, "${STATELAYER_APP:-examples.fulfilment:app}", --metrics-host, 0.0.0.0, --metrics-port, "9700"]
    # Only workers get the whole file, with its secrets and the seal's key.
    env_file: [{path: .env, required: false}]

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

volumes:
  data:
  metrics:
