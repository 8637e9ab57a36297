# An arena on one machine, with its monitoring. See docs/operators/containers.md.
name: fish-arena

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  read_only: true
  tmpfs: [/tmp]

x-arena: &arena
  <<: *confined
  build: {context: .., dockerfile: deploy/Dockerfile, target: server}

services:
  redis:
    <<: *confined
    image: redis:8.2
    user: redis
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?run deploy/new-secrets deploy/.env}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/new-secrets deploy/.env}
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      start_period: 5m
    volumes: [redis:/data]
    networks: [storage]

  server:
    <<: *arena
    command: [serve, --no-web, --no-runner, --host=0.0.0.0, --insecure, --metrics-host=0.0.0.0]
    environment:
      ARENA_REDIS: redis://:${REDIS_PASSWORD:?run deploy/new-secrets deploy/.env}@redis:6379/0
      ARENA_ADMIN_TOKEN: ${ARENA_ADMIN_TOKEN:?run deploy/new-secrets deploy/.env}
      ARENA_RUNNER_TOKEN: ${ARENA_RUNNER_TOKEN:?run deploy/new-secrets deploy/.env}
      ARENA_WEB_TOKEN: ${ARENA_WEB_TOKEN:-}
      ARENA_TRUSTED_PROXIES: ${ARENA_TRUSTED_PROXIES:-}
      ARENA_INVITATION_CODE: ${ARENA_INVITATION_CODE:-}
      ARENA_WEBHOOK: ${ARENA_WEBHOOK:-}
      ARENA_WEBHOOK_SECRET: ${ARENA_WEBHOOK_SECRET:-}
    healthcheck:
      test: [CMD, arena, runners]
      start_period: 1m
    depends_on:
      redis: {condition: service_healthy}
    stop_grace_period: 30s # running games get 20 s to end
    volumes: [server:/data]
    networks: [default, storage, runners]
    ports: ["127.0.0.1:50051:50051"]

  web:
    <<: *arena
    command: [web, --http-host=0.0.0.0]
    environment:
      ARENA_ADDR: server:50051
      ARENA_WEB_TOKEN: ${ARENA_WEB_TOKEN:-}
      ARENA_TRUSTED_PROXIES: ${ARENA_TRUSTED_PROXIES:-}
      ARENA_BASE_PATH: ${ARENA_BASE_PATH:-}
      ARENA_ALLOWED_HOSTS: ${ARENA_ALLOWED_HOSTS:-}
    ports: ["127.0.0.1:8080:8080"]

  runner:
    <<: *confined
    build: {context: .., dockerfile: deploy/Dockerfile, target: runner}
    command: [runner]
    environment:
      ARENA_ADDR: server:50051
      ARENA_TOKEN: ${ARENA_RUNNER_TOKEN:?run deploy/new-secrets deploy/.env}
    security_opt:
      - no-new-privileges
      - seccomp=unconfined # to make user namespaces
      - apparmor=unconfined # to mount in them
      - systempaths=unconfined # to mount a /proc of the sandbox's own
    volumes: [runner:/data]
    networks: [runners]

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    volumes: [./prometheus:/etc/prometheus:ro, prometheus:/prometheus]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/new-secrets deploy/.env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/fish-arena.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

networks:
  storage: {internal: true}
  runners: {internal: true}

volumes:
  redis:
  server:
  runner:
  prometheus:
  grafana:
