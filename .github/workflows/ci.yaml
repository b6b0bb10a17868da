name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: rustup default 1.95
      - name: Gather the other projects' CRDs, examples and event logs
        run: |
          clone() {
            git clone --quiet --filter=blob:none --no-checkout "$GITHUB_SERVER_URL/$2" "$1.git"
            git -C "$1.git" checkout --quiet "$3"
          }
          gather() {
            clone "$@"
            mkdir -p "upstream/$1/crds" "upstream/$1/examples"
            cp "$1.git/$4"/*.yaml "upstream/$1/crds"
          }
          cd "$RUNNER_TEMP"
          gather apache apache/spark-kubernetes-operator d5acafd24a0c build-tools/helm/spark-kubernetes-operator/crds
          gather kubeflow kubeflow/spark-operator 38082f3318e9 config/crd/bases
          gather kueue kubernetes-sigs/kueue ff69552e79ad config/components/crd/bases
          cp apache.git/examples/*.yaml upstream/apache/examples
          cp kubeflow.git/examples/*.yaml kubeflow.git/examples/sparkconnect/spark-connect.yaml upstream/kubeflow/examples
          clone history kubeflow/mcp-apache-spark-history-server e058c872832c
          mkdir upstream/event-logs
          cp history.git/skills/cli/e2e/spark-events/*.zstd upstream/event-logs
      - name: Lint, and run every layer of tests
        run: >-
          sudo env "PATH=$PATH" "RUSTUP_HOME=$HOME/.rustup" "UPSTREAM_FIXTURES=$RUNNER_TEMP/upstream" .ci/run

  # The repository's variable IMAGE names where to push, as HOST/OWNER/firesteel.
  image:
    if: github.ref_type == 'tag'
    needs: check
    strategy:
      matrix:
        include:
          - {architecture: amd64, runner: ubuntu-24.04}
          - {architecture: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    permissions: {contents: read, packages: write}
    env:
      IMAGE: ${{ vars.IMAGE }}
      ARCHITECTURE: ${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      # A binary that is linked against the runner's glibc would not start on older systems. So it is built where the
      # Dockerfile builds it, and then tried on the oldest Ubuntu that it is for.
      - name: Build and push
        env:
          TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
        run: |
          name="${IMAGE:?Set the variable IMAGE}:${GITHUB_REF_NAME#v}-$ARCHITECTURE"
          inside() { docker run --rm --volume "$PWD:/source" --workdir /source "$@"; }
          inside rust:1.95-slim-bookworm scripts/build-image "$name"
          test "$(inside ubuntu:22.04 target/release/firesteel --version)" = "firesteel ${GITHUB_REF_NAME#v}"
          docker load --input target/firesteel-image.tar
          docker run --rm "$name" --version
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$name"
          tar -czf "firesteel-linux-$ARCHITECTURE.tar.gz" LICENSE -C target/release firesteel
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.architecture }}
          path: firesteel-linux-*.tar.gz

  release:
    needs: image
    runs-on: ubuntu-24.04
    permissions: {contents: write, packages: write}
    env:
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v5
        with: {path: dist, merge-multiple: true}
      - name: Publish the image, the chart, the manifest and the binaries
        env:
          GH_TOKEN: ${{ github.token }}
          TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker buildx imagetools create --tag "$IMAGE:$version" "$IMAGE:$version-amd64" "$IMAGE:$version-arm64"
          sed -i "s|^  repository: firesteel$|  repository: $IMAGE|" charts/firesteel/values.yaml
          helm package charts/firesteel --version "$version" --app-version "$version" --destination dist
          sed "s|image: \"firesteel:.*|image: \"$IMAGE:$version\"|" deploy/firesteel.yaml >dist/firesteel.yaml
          (cd dist && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/* SHA256SUMS
