# Three hosts on PostgreSQL behind HAProxy. Put the certificate and its key in deploy/roomkeep.pem,
# readable by the container, and run: POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up
name: roomkeep

x-host: &host
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  ulimits: { nofile: 262144 }
  depends_on:
    postgres: { condition: service_healthy }

x-settings: &settings
  ROOMKEEP_STORE: postgres://roomkeep@postgres/roomkeep
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
  ROOMKEEP_TRUST_PROXY: 192.0.2.10

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: roomkeep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: [saves:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, roomkeep]
      interval: 2s
      retries: 30

  one:
    <<: *host
    environment: { <<: *settings, ROOMKEEP_ADVERTISE: "192.0.2.11:7420" }
    networks: { default: { ipv4_address: 192.0.2.11 } }
  two:
    <<: *host
    environment: { <<: *settings, ROOMKEEP_ADVERTISE: "192.0.2.12:7420" }
    networks: { default: { ipv4_address: 192.0.2.12 } }
  three:
    <<: *host
    environment: { <<: *settings, ROOMKEEP_ADVERTISE: "192.0.2.13:7420" }
    networks: { default: { ipv4_address: 192.0.2.13 } }

  haproxy:
    image: haproxy:2.6
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    sysctls: { net.ipv4.ip_unprivileged_port_start: 0 }
    ulimits: { nofile: 262144 }
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
      - ./roomkeep.pem:/etc/haproxy/roomkeep.pem:ro
    networks: { default: { ipv4_address: 192.0.2.10 } }

networks:
  default:
    # Without it, Docker hands on every IPv6 player as if she came from the gateway's one address.
    enable_ipv6: true
    ipam:
      config:
        - { subnet: 192.0.2.0/24, ip_range: 192.0.2.128/25 }
        - { subnet: "fd72:6f6f:6d6b::/64" }

volumes:
  saves:
