name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: Tests with ${{ matrix.servers }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        servers: [launcher, testcontainers]
    env:
      TEST_SERVERS: ${{ matrix.servers }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 26, cache: npm }
      # The tests of `fleetstream dev` use the launcher in both jobs.
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 25 }
      - uses: actions/setup-python@v6
        with: { python-version: "3.15" }
      - uses: mamba-org/setup-micromamba@v2
        with: { micromamba-binary-path: /usr/local/bin/micromamba, init-shell: none }
      - uses: actions/cache@v4
        with:
          path: ~/.cache/fleetstream
          key: servers-${{ hashFiles('compose/versions.env', 'test/support/tools.ts') }}
      - run: .ci/run

  compose:
    name: Compose, from build to rows
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    defaults:
      run: { working-directory: compose }
    steps:
      - uses: actions/checkout@v5
      - run: docker compose --profile simulate up --build --detach --scale process=3
      - name: Wait for rows
        timeout-minutes: 5
        run: until docker compose run --rm -T cli query --format TSV "SELECT 'found' FROM poses LIMIT 1" | grep found; do sleep 5; done
      - if: failure()
        run: docker compose logs --tail 100
