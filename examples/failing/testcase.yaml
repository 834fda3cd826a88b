tests:
  examples.failing:
    integration_platforms:
      - native_sim
