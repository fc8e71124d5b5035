# Builds and tests every platform's binary. On a version tag it also publishes them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - name: Match the tag with the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: sudo apt-get update && sudo apt-get install --yes shfmt tmux
      - run: .ci/run
      - run: npm run test:install

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64-musl, target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15-intel }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: win32-x64-msvc, target: x86_64-pc-windows-msvc, runner: windows-2025 }
    name: build ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20, package-manager-cache: false }
      - run: rustup target add ${{ matrix.target }}
      - name: Install cargo-zigbuild
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install --requirement scripts/release/requirements.txt
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"
      - run: node scripts/release/build.mjs "$PLATFORM"
      - name: Test
        if: ${{ !endsWith(matrix.platform, 'musl') }}
        run: |
          npm ci --ignore-scripts
          node scripts/release/test.mjs "$PLATFORM"
      - name: Test on Alpine
        if: endsWith(matrix.platform, 'musl')
        run: |
          docker run --rm --volume "$PWD:/package" --workdir /package --env PLATFORM node:20-alpine sh -ec '
            apk add --no-cache git openssl
            npm ci --ignore-scripts
            node scripts/release/test.mjs "$PLATFORM"'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: npm/${{ matrix.platform }}/*.node
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [check, build]
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24, package-manager-cache: false, registry-url: "https://registry.npmjs.org" }
      # Each artifact is named after its folder under npm/.
      - uses: actions/download-artifact@v5
        with: { path: npm }
      - name: Publish the platform packages, then the main one
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          version=${GITHUB_REF_NAME#v}
          if [[ $version == *-* ]]; then tag=next; else tag=latest; fi
          tarballs=$(node scripts/release/pack.mjs)
          for tarball in $tarballs; do
            # A run that failed halfway can be started again.
            name=$(basename "$tarball" "-$version.tgz")
            if [ -n "$(npm view "$name@$version" version 2>/dev/null)" ]; then continue; fi
            npm publish "$tarball" --provenance --access public --tag "$tag"
          done
