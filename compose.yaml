# The Counter Chain paper's LAN: eight workers, and a ninth machine that drives them.
# docs/clusters.md explains the settings, which are environment variables.
name: counterchain

x-machine: &machine
  image: ${COMPOSE_PROJECT_NAME}
  pull_policy: never # `worker` builds it
  user: root # until the entry point has shaped the link
  cap_add: [NET_ADMIN]
  tmpfs: [/run/counterchain]
  networks: [lan]
  working_dir: /work
  environment:
    WORKERS: ${WORKERS:-8}
    WORKER_PREFIX: ${COMPOSE_PROJECT_NAME}-worker-
    PROFILE: ${PROFILE:-paper}
    LINK: ${LINK:-}
    COUNTERCHAIN_TOKEN: /token

x-client: &client
  <<: *machine
  depends_on:
    worker:
      condition: service_healthy
  dns_opt: ["timeout:1", "attempts:1"] # or a stopped worker's name takes ten seconds to fail

services:
  worker:
    <<: *machine
    build:
      context: .
      args: [RUST_IMAGE, PYTHON_IMAGE]
    entrypoint: [python, /opt/counterchain/entrypoint.py, worker]
    deploy:
      replicas: ${WORKERS:-8}
    restart: on-failure
    volumes:
      - &keys keys:/keys
      - &profiles ./experiments/profiles:/profiles:ro
      - &token token:/token:ro # an empty folder, which slowed workers lock in turn
    healthcheck:
      test: [CMD, setpriv, --reuid=nobody, bash, /opt/counterchain/healthcheck.sh]
      interval: 2s
      timeout: 40s
      start_period: 180s
      retries: 2

  experiments:
    <<: *client
    entrypoint: [python, /opt/counterchain/entrypoint.py, experiments]
    command: ["${EXPERIMENTS:-all}", "${FORM:-quick}", "${OUT:-results}"]
    volumes: [*keys, *profiles, *token, ".:/work"]

  coordinator:
    <<: *client
    profiles: [on-demand] # for `run` only: a bare `up` leaves it out
    entrypoint: [python, /opt/counterchain/entrypoint.py, coordinator]
    logging:
      driver: none # or the engine would keep a copy of the plaintext that it pipes
    volumes: [*keys, *profiles, *token, "${PWD:-.}:/work"]

networks:
  lan:
    internal: true

volumes:
  keys:
  token:
