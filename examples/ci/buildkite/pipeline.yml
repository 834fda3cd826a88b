# .buildkite/pipeline.yml: builds and plans, then adds the steps of tests.yml.
steps:
  - label: Plan
    commands:
      - west twister --build-only -T tests -p native_sim -p qemu_cortex_m3
      - ztest-runner bundle twister-out --out images.zip
      # /var/cache/ztest is wherever your agents keep the results of the main branch.
      - >-
        ztest-runner plan images.zip --changed-since /var/cache/ztest
        --max-parallelism 8 --target-time 2m
        --id "$BUILDKITE_BUILD_ID" --out plan.json --buildkite .buildkite/tests.yml > steps.yml
      - buildkite-agent artifact upload "images.zip;plan.json"
      - buildkite-agent pipeline upload steps.yml
