tests:
  examples.crashing:
    integration_platforms:
      - native_sim
