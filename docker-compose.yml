# Settings come from a .env file beside this one: see docs/deploying.md.

x-fairmark: &fairmark
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    FAIRMARK_URL: ${FAIRMARK_URL:?set it in .env to the address that people will use}
    FAIRMARK_SECRET_KEY: ${FAIRMARK_SECRET_KEY:?set it in .env to the output of openssl rand -hex 32}
    FAIRMARK_DATA_DIR: /data
    DATABASE_URL: postgres://fairmark:${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 32}@postgres:5432/fairmark
    REDIS_URL: redis://redis:6379/0
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  logging: &logging
    driver: json-file
    options: { max-size: 20m, max-file: "5" }

x-patience: &patience
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 2m # each migrates the database first, one at a time

services:
  web:
    <<: *fairmark
    command: [fairmark, serve, --only, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000 # for the TLS proxy alone
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *fairmark
    command: [fairmark, serve, --only, worker, --only, grader]
    healthcheck:
      <<: *patience
      test: [CMD, fairmark, alive, worker, grader]

  scheduler:
    <<: *fairmark
    command: [fairmark, serve, --only, scheduler]
    healthcheck:
      <<: *patience
      test: [CMD, fairmark, alive, scheduler]

  postgres:
    image: postgres:15-bookworm
    command: [postgres, -c, max_connections=200]
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: fairmark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 32}
    volumes:
      - database:/var/lib/postgresql/data
    logging: *logging
    healthcheck:
      # Over TCP: while the image first sets itself up, a server that is about to stop answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, fairmark]
      interval: 5s
      retries: 12

  redis:
    image: redis:7-bookworm
    command: [redis-server, --save, ""] # it holds nothing that the database does not
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s
      retries: 12

volumes:
  data:
  database:
