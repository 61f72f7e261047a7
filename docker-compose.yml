# There is no default secret, and the API will not listen until it has an admin's key:
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose run --rm migrate keys create platform:ops --admin
#   docker compose up --detach

x-statelayer: &statelayer
  build: .
  image: statelayer
  environment:
    STATELAYER_URL: postgresql://statelayer@postgres/statelayer
    # Apart from the URL, so that it needs no escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a POSTGRES_PASSWORD in .env}
  depends_on:
    migrate: {condition: service_completed_successfully}
  restart: unless-stopped
  # Longer than STATELAYER_DRAIN_SECONDS and the hand-back that follows it.
  stop_grace_period: 30s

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
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}
    restart: "no"

  api:
    <<: *statelayer
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8700:8700"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8700/readyz')"]
      interval: 10s

  worker:
    <<: *statelayer
    command: [worker, --app, "${STATELAYER_APP:-examples.fulfilment:app}"]

volumes:
  data:
