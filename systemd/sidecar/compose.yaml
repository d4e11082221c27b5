# WORKSPACE=$PWD docker compose -f systemd/sidecar/compose.yaml run job
services:
  sidecar:
    image: sfnd
    command: [serve, --allow-uid=1001, --root=/workspace]
    network_mode: none
    cap_drop: [ALL]
    mem_limit: 2g
    volumes:
      - socket:/run/sfnd
      - ${WORKSPACE:?}:/workspace:ro

  job:
    # Any image with the same build of sfnd: COPY --from=sfnd /usr/bin/sfnd /usr/bin/sfnd
    image: sfnd
    command: [check, --require-daemon]
    user: "1001:1001"
    working_dir: /workspace
    environment:
      SFND_SOCKET: /run/sfnd/sfnd.sock
      SFND_SOCKET_OWNER: "1000"
    healthcheck:
      disable: true
    volumes:
      - socket:/run/sfnd:ro
      - ${WORKSPACE:?}:/workspace:ro
    depends_on:
      sidecar:
        condition: service_healthy

volumes:
  socket:
