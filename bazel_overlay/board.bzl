"""Declares a Zephyr board as a Bazel platform."""

load("//bazel_overlay/private:board.bzl", "BOARD_TOOLCHAIN_TYPE", "board_description")

def zephyr_board(
        name,
        board = None,
        legacy_board = None,
        simulator = False,
        constraint_values = [],
        visibility = None):
    """Declares the platform `name`, for use with `--platforms`.

    MODULE.bazel has to name the package in `register_toolchains`. The constraint
    `name_constraint` serves in `select` and `target_compatible_with`.

    Args:
      name: Name of the platform.
      board: The board target, as for `west build -b`. Defaults to `name`.
      legacy_board: The name of the board before Zephyr 3.7, where that differs.
      simulator: Whether images run on the host (`_sim`) rather than on hardware (`_hw`).
      constraint_values: Further constraints, such as the CPU.
      visibility: Visibility of the platform and of its constraint.
    """
    constraint = name + "_constraint"
    native.constraint_value(
        name = constraint,
        constraint_setting = Label("//boards:board"),
        visibility = visibility,
    )
    native.platform(
        name = name,
        constraint_values = constraint_values + [constraint, Label("//boards:sim" if simulator else "//boards:hw")],
        parents = [Label("@platforms//host")] if simulator else [],
        visibility = visibility,
    )
    board_description(
        name = name + "_description",
        board = board or name,
        legacy_board = legacy_board,
    )
    native.toolchain(
        name = name + "_toolchain",
        target_compatible_with = [constraint],
        toolchain = name + "_description",
        toolchain_type = BOARD_TOOLCHAIN_TYPE,
    )
