tests:
  examples.hanging:
    integration_platforms:
      - native_sim
    timeout: 10
