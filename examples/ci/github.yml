# .github/workflows/firmware.yml, for runners that have west, QEMU and ztest-runner.
# The main branch runs everything. A pull request runs the images that differ from it.
name: Firmware
on:
  pull_request:
  push:
    branches: [main]

jobs:
  plan:
    runs-on: self-hosted
    outputs:
      jobs: ${{ steps.plan.outputs.jobs }}
      matrix: ${{ steps.plan.outputs.matrix }}
      plan_id: ${{ steps.plan.outputs.plan_id }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with: { path: results, key: "ztest-${{ github.sha }}", restore-keys: ztest- }
      - run: west twister --build-only -T tests -p native_sim -p qemu_cortex_m3
      - run: ztest-runner bundle twister-out --out images.zip
      - id: plan
        run: >-
          ztest-runner plan images.zip
          ${{ github.event_name == 'push' && '--timings' || '--changed-since' }} results
          --max-parallelism 8 --target-time 2m --out plan.json --github-output "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with: { name: plan, path: "images.zip\nplan.json", overwrite: true }

  test:
    needs: plan
    if: needs.plan.outputs.jobs != '0'
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/download-artifact@v4
        with: { name: plan }
      - run: >-
          ztest-runner run --plan plan.json --plan-id ${{ needs.plan.outputs.plan_id }}
          --shard ${{ matrix.shard }} --out out
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: "job-${{ matrix.job }}", path: out, overwrite: true }

  # The check to require: it fails if planning did, or if a planned test has no result.
  report:
    needs: [plan, test]
    if: always()
    runs-on: self-hosted
    steps:
      - uses: actions/download-artifact@v4
        with: { name: plan }
      - run: rm -rf results && mkdir results
      - uses: actions/download-artifact@v4
        with: { pattern: job-*, path: results }
      - run: ztest-runner report results --plan plan.json --html report.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: report, path: report.html, overwrite: true }
      - uses: actions/cache/save@v4
        if: github.event_name == 'push'
        with: { path: results, key: "ztest-${{ github.sha }}" }
