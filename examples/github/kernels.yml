# For .github/workflows/ of a project that has gfxsim as the submodule `gfxsim`. Put your own files in `env`.
name: kernels

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  LAUNCH: gfxsim/examples/cmake/tile.yaml
  SWEEP: gfxsim/examples/github/sweep.yaml

jobs:
  kernels:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Install git, which submodules need
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          submodules: true

      - name: Build gfxsim
        run: |
          gfxsim/scripts/build
          echo "$PWD/gfxsim/build" >> "$GITHUB_PATH"

      - name: Assert on the generated code
        run: gfxsim inspect "$LAUNCH" --target gfx942 --expect 'v_mfma_*' --forbid 'scratch_*' --min-occupancy 4

      - name: Run with every check on
        run: |
          for target in gfx942 gfx950 gfx1201; do
            gfxsim check "$LAUNCH" --target "$target" || [[ $? == 77 ]]
          done

      - name: Fetch main's latest results
        uses: actions/cache/restore@v4
        with:
          path: baseline.json
          key: gfxsim-baseline-${{ github.sha }}
          restore-keys: gfxsim-baseline-

      # A push is not held to the baseline, since it becomes the next one.
      - name: Sweep
        run: |
          against=()
          if [[ $GITHUB_EVENT_NAME == pull_request && -f baseline.json ]]; then
            against=(--baseline baseline.json --threshold 5)
          fi
          mkdir -p results
          gfxsim sweep "$SWEEP" --strict "${against[@]}" \
            --output results/sweep.json --junit results/sweep.xml --html results/sweep.html
          cp results/sweep.json baseline.json

      - name: Keep main's results
        if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: baseline.json
          key: gfxsim-baseline-${{ github.sha }}

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: sweep
          path: results
