tests:
  examples.ring_buffer:
    integration_platforms:
      - native_sim
