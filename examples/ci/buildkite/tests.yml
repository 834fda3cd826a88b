# .buildkite/tests.yml: a template for `ztest-runner plan --buildkite`.
steps:
  - label: Test
    key: test
    parallelism: {{parallelism}}
    env:
      PLAN_ID: "{{plan_id}}"
    commands:
      - buildkite-agent artifact download images.zip .
      - buildkite-agent artifact download plan.json .
      - ztest-runner run --plan plan.json --plan-id "$$PLAN_ID" --out "results/$$BUILDKITE_PARALLEL_JOB"
    artifact_paths: results/**/*

  - label: Report
    depends_on: test
    allow_dependency_failure: true
    commands:
      - buildkite-agent artifact download plan.json .
      - buildkite-agent artifact download "results/*" .
      - ztest-runner report results --plan plan.json --html report.html
    artifact_paths: report.html
