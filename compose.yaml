# The Counter Chain paper's LAN: eight workers, and a ninth machine that drives them.
# docs/clusters.md explains the settings, which are environment variables.
name: counterchain

x-machine: &machine
  image: ${COMPOSE_PROJECT_NAME:-counterchain}
  pull_policy: never # `worker` builds it
  user: root # until the entry point has shaped the link
  cap_add: [NET_ADMIN]
  tmpfs: [/run/counterchain]
  networks: [lan]
  environment:
    WORKERS: ${WORKERS:-8}
    PROFILE: ${PROFILE:-paper}
    LINK: ${LINK:-}
    COUNTERCHAIN_TOKEN: /token

x-client: &client
  <<: *machine
  working_dir: /work
  depends_on:
    worker:
      condition: service_healthy
  # They write in your folder. SELinux would allow that only after `z` had relabelled all of it.
  security_opt: [label=disable]
  dns_opt: ["timeout:1", "attempts:1"] # or a stopped worker's name takes ten seconds to fail

services:
  worker:
    <<: *machine
    build:
      context: .
      args: [RUST_IMAGE, PYTHON_IMAGE]
    entrypoint: [python, /opt/counterchain/entrypoint.py, worker]
    deploy:
      mode: replicated # the default, but without it podman-compose starts only one
      replicas: ${WORKERS:-8}
    restart: on-failure
    volumes:
      - &keys keys:/keys
      - &profiles ./experiments/profiles:/profiles:ro,z # z: SELinux lets containers read this folder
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
