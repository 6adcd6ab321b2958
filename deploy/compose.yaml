# A fleet for a folder of specs: Redis, MariaDB, a coordinator and two workers. See docs/install.md.
name: crawlrun

x-crawlrun: &crawlrun
  build: ..
  # Docker takes the SIGHUP of a reload for a stop. Without these two, it would then
  # restart the container neither after a crash nor after a reboot.
  restart: always
  stop_signal: SIGTERM
  environment: &environment
    CRAWLRUN_REDIS: redis://redis:6379/0
  # The values that the specs read from env.
  env_file: [{path: crawl.env, required: false}]
  volumes:
    - ${SPECS:?set SPECS to the absolute path of your folder of specs}:/specs:ro
    - data:/data
  depends_on:
    redis: {condition: service_healthy}
    mariadb: {condition: service_healthy}

services:
  coordinator:
    <<: *crawlrun
    command: [run, /specs, --role, coordinator, --keep-alive, --state-dir, /data/state, --listen, "0.0.0.0:9100"]
    environment:
      <<: *environment
      CRAWLRUN_DATABASE: mysql://crawl:${DB_PASSWORD:?set DB_PASSWORD to letters and digits}@mariadb:3306/crawl
    # The page has no login, so only this machine may reach it.
    ports: ["127.0.0.1:9100:9100"]

  worker:
    <<: *crawlrun
    command: [run, /specs, --role, worker, --keep-alive, --state-dir, /data/state]
    deploy: {replicas: 2}

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 2s, retries: 30}

  mariadb:
    image: mariadb:11
    restart: unless-stopped
    environment:
      MARIADB_DATABASE: crawl
      MARIADB_USER: crawl
      MARIADB_PASSWORD: ${DB_PASSWORD:?set DB_PASSWORD to letters and digits}
      MARIADB_RANDOM_ROOT_PASSWORD: "yes"
    volumes: ["mariadb:/var/lib/mysql"]
    healthcheck: {test: [CMD, healthcheck.sh, --connect, --innodb_initialized], interval: 2s, retries: 60}

volumes:
  data:
  redis:
  mariadb:
