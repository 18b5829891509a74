# SHM Labeler on PostgreSQL, Redis and Celery. docs/deployment.md says what to put in .env.
name: shm

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local
  environment:
    DATABASE_URL: postgresql://shm:${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 32}@postgres/shm
    REDIS_URL: redis://redis/0
    SHM_SECRET_KEY: ${SHM_SECRET_KEY:?set it in .env to the output of openssl rand -hex 32}
    SHM_URL: ${SHM_URL:-http://localhost:8000}
    # The port is published on loopback only, and Docker hides which local program connects.
    SHM_PROXY: "*"
    SHM_METRICS_TOKEN: ${SHM_METRICS_TOKEN:-}
    SHM_EMAIL_URL: ${SHM_EMAIL_URL:-}
    SHM_EMAIL_FROM: ${SHM_EMAIL_FROM:-}
    SHM_WEBHOOK_NETWORKS: ${SHM_WEBHOOK_NETWORKS:-}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-celery-health: &celery-health
  test: celery --broker "$$REDIS_URL" inspect ping --destination "celery@$$(hostname)" --timeout 5
  interval: 60s
  timeout: 20s
  start_period: 30s

services:
  migrate:
    <<: *app
    command: shm migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *app
    command: shm serve --host 0.0.0.0 --port 8000
    ports: ["127.0.0.1:${SHM_PORTS:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=8)"]
      interval: 15s
      timeout: 10s
      start_period: 30s

  # Scores records and learns labels.
  worker:
    <<: *app
    command: >-
      celery -A shm_app.celery worker --queues scoring --concurrency ${SHM_WORKERS:-2}
      --without-mingle --without-gossip --without-heartbeat
    healthcheck: *celery-health

  # Runs imports, fits and plans. A process that has grown past 500 MB is replaced after its job.
  jobs:
    <<: *app
    command: >-
      celery -A shm_app.celery worker --queues jobs --concurrency 2 --max-memory-per-child 500000
      --without-mingle --without-gossip --without-heartbeat
    healthcheck: *celery-health

  # Times and runs the sweep and the alerts. Run exactly one.
  beat:
    <<: *app
    command: >-
      celery -A shm_app.celery worker --beat --queues periodic --concurrency 2
      --without-mingle --without-gossip --without-heartbeat
    healthcheck: *celery-health

  # Holds only wake-ups, which the sweep sends again, so it needs no disk.
  redis:
    image: redis:7-alpine
    command: redis-server --save "" --appendonly no
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  # The keepalives free the locks of a client that has vanished. The short nap refreshes the statistics soon after a
  # large import; until then, a stream's reads may go through all its records.
  postgres:
    image: postgres:17
    command: >-
      postgres -c shared_buffers=256MB -c max_wal_size=2GB -c random_page_cost=1.1 -c jit=off -c autovacuum_naptime=2s
      -c max_connections=200 -c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3
    restart: unless-stopped
    stop_grace_period: 60s
    shm_size: 256mb
    logging: *logging
    environment:
      POSTGRES_USER: shm
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 32}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, shm]
      interval: 5s
      start_period: 60s

volumes:
  database:
