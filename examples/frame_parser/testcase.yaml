tests:
  examples.frame_parser:
    integration_platforms:
      - native_sim
