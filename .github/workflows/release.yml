# A tag such as v0.1.0 publishes a release. A run started by hand builds everything and publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  MAVEN_ARGS: --batch-mode --no-transfer-progress

jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: 17, check-latest: true}
      - uses: mamba-org/setup-micromamba@v2
      - name: Match the tag to the version
        id: version
        run: |
          version=$(mvn --quiet help:evaluate -Dexpression=project.version -DforceStdout)
          if [ "$GITHUB_REF_TYPE" = tag ] && [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, and pom.xml has version $version."
            exit 1
          fi
          echo "version=$version" >>"$GITHUB_OUTPUT"
      - run: .ci/run

  # A runtime is linked on its own platform, where it can also be run.
  archive:
    needs: verify
    strategy:
      matrix:
        include:
          - {platform: linux-amd64, runner: ubuntu-24.04}
          - {platform: linux-arm64, runner: ubuntu-24.04-arm}
          - {platform: darwin-amd64, runner: macos-15-intel}
          - {platform: darwin-arm64, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      ARCHIVE: target/replank-${{ needs.verify.outputs.version }}-${{ matrix.platform }}.tar.gz
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: 17, check-latest: true}
      - run: mvn -Dquick -Dmaven.test.skip package
      - name: Plan an upgrade from the unpacked archive
        run: |
          mkdir "$RUNNER_TEMP/unpacked"
          tar -xzf "$ARCHIVE" -C "$RUNNER_TEMP/unpacked" --strip-components=1
          cd "$RUNNER_TEMP/unpacked"
          JAVA_HOME=/nonexistent bin/replank plan --to 1.34 --from examples/shop.json
      - uses: actions/upload-artifact@v5
        with:
          name: archive-${{ matrix.platform }}
          path: ${{ env.ARCHIVE }}
          if-no-files-found: error

  publish:
    needs: [verify, archive]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ needs.verify.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: 17, check-latest: true}
      - uses: actions/download-artifact@v5
        with: {pattern: archive-*, merge-multiple: true, path: assets}
      - name: Build the image and the archive without a runtime
        run: |
          mvn -Dquick -Dmaven.test.skip -Druntime.skip package jib:buildTar
          cp "target/replank-$VERSION.tar.gz" assets/
          docker load --input target/replank-image.tar
          docker run --rm "replank:$VERSION" --version
      - name: Check that other machines built the same jar
        run: |
          for archive in assets/*-linux-*.tar.gz; do
            tar -xzOf "$archive" "replank-$VERSION/libexec/replank.jar" | cmp - target/replank.jar
          done
      - name: Package the chart, and write the manifests and checksums
        run: |
          registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}
          echo "REGISTRY=$registry" >>"$GITHUB_ENV"
          sed -i "s|^  repository: replank$|  repository: $registry/replank|" charts/replank/values.yaml
          helm package charts/replank --destination assets
          helm template "assets/replank-$VERSION.tgz" | grep -F "$registry/replank:$VERSION"
          src/dist/manifests "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$VERSION" assets
      - name: Publish
        if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          mvn -Dquick jib:build "-Djib.to.image=$REGISTRY/replank:$VERSION" -Djib.from.platforms=linux/amd64,linux/arm64
          helm push "assets/replank-$VERSION.tgz" "oci://$REGISTRY/charts"
          gh release create "v$VERSION" assets/* --verify-tag --generate-notes
