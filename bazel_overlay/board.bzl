"""Declares a Zephyr board as a Bazel platform."""

load("//bazel_overlay/private:board.bzl", "board_description")

def zephyr_board(
        name,
        board = None,
        legacy_board = None,
        simulator = False,
        constraint_values = [],
        visibility = None):
    """Declares the platform `name`, for use with `--platforms`.

    Args:
      name: Name of the platform.
      board: The board target, as for `west build -b`. Defaults to `name`.
      legacy_board: The name of the board before Zephyr 3.7, where that differs.
      simulator: Whether images run on the host (`_sim`) rather than on hardware (`_hw`).
      constraint_values: Further constraints, such as the CPU.
      visibility: Visibility of the platform.
    """
    description = name + "_board"
    board_description(
        name = description,
        board = board or name,
        legacy_board = legacy_board,
        visibility = ["//visibility:public"],
    )
    native.platform(
        name = name,
        constraint_values = constraint_values + [Label("//boards:sim" if simulator else "//boards:hw")],
        flags = ["--{}={}".format(Label("//boards:board"), native.package_relative_label(description))],
        parents = [Label("@platforms//host")] if simulator else [],
        visibility = visibility,
    )
