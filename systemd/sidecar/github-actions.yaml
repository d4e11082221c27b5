# A `services:` container starts before the checkout exists, so a step starts the sidecar.
name: check
on: [push, pull_request]

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      IMAGE: registry.example.com/sfnd
    steps:
      - uses: actions/checkout@v4

      - name: Start the sidecar
        run: |
          mkdir "$RUNNER_TEMP/bin"
          sudo install -d -o 1000 "$RUNNER_TEMP/sfnd"
          docker run -d --name sidecar --network none --cap-drop ALL \
            -v "$RUNNER_TEMP/sfnd:/run/sfnd" -v "$GITHUB_WORKSPACE:$GITHUB_WORKSPACE:ro" \
            "$IMAGE" serve --allow-uid "$(id -u)" --root "$GITHUB_WORKSPACE"
          docker cp sidecar:/usr/bin/sfnd "$RUNNER_TEMP/bin/sfnd"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          echo "SFND_SOCKET=$RUNNER_TEMP/sfnd/sfnd.sock" >> "$GITHUB_ENV"
          echo "SFND_SOCKET_OWNER=1000" >> "$GITHUB_ENV"
          timeout 30 sh -c 'until docker exec sidecar /usr/bin/sfnd status; do sleep 0.2; done'

      - run: sfnd check --require-daemon --format github
