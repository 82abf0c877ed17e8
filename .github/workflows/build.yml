name: Build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - name: Install bubblewrap, and let it make namespaces
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm run typecheck
      - run: npm run lint
      - run: npm test
        env:
          SLOW_TESTS: '1'

  # Here a sandbox that does not work fails its tests, which are otherwise skipped.
  sandbox:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npx vitest run test/cluster/worker/sandbox.test.ts
        env:
          REQUIRE_SANDBOX: '1'

  # Apart from the tests, so that a failure in one does not hide the other's.
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            app: /opt/LabReduce/labreduce-desktop
          - os: windows-latest
            app: C:/Program Files/LabReduce/LabReduce.exe
          - os: macos-latest
            app: release/mac-arm64/LabReduce.app/Contents/MacOS/LabReduce
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci

      - name: Build the installers
        run: npm run package
        env:
          CSC_IDENTITY_AUTO_DISCOVERY: 'false'
      - name: Build the headless packages
        if: runner.os == 'Linux'
        run: npm run package:headless

      - name: Install the .deb
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y xvfb ./release/labreduce_*.deb
      - name: Run the installer silently
        if: runner.os == 'Windows'
        shell: pwsh
        run: exit (Start-Process (Get-Item release/LabReduce-Setup-*.exe) -ArgumentList /S -Wait -PassThru).ExitCode
      - name: Smoke-test the packaged app
        run: ${{ runner.os == 'Linux' && 'xvfb-run' || '' }} npx vitest run test/package/electron.test.ts
        env:
          LABREDUCE_APP: ${{ matrix.app }}
      - name: Install the Windows service from a relative path, and upgrade it with its data
        if: runner.os == 'Windows'
        timeout-minutes: 10
        env:
          MSYS_NO_PATHCONV: '1'
        run: |
          PATH="/c/Program Files/LabReduce/resources/bin:$PATH"
          echo '{ "listen": "127.0.0.1" }' > lab.json
          release/LabReduce-Setup-*.exe /S /SETTINGS=lab.json
          until labreduce status; do sleep 1; done
          labreduce put README.md --as kept
          release/LabReduce-Setup-*.exe /S
          until labreduce status; do sleep 1; done
          labreduce get kept | cmp - README.md

      - uses: actions/upload-artifact@v4
        with:
          name: labreduce-${{ runner.os }}
          if-no-files-found: error
          path: |
            release/LabReduce-Setup-*.exe
            release/*.dmg
            release/*.deb
            release/*.AppImage
            release/*.tar.gz
