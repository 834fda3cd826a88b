tests:
  examples.moving_average:
    integration_platforms:
      - native_sim
