"""Declares a Zephyr board as a Bazel platform."""

load("//bazel_overlay/private:board.bzl", "BOARD_TOOLCHAIN_TYPE", "board_description")

def zephyr_board(
        name,
        board = None,
        legacy_board = None,
        simulator = False,
        runner = None,
        runner_args = [],
        chip = None,
        tools = [],
        files = [],
        constraint_values = [],
        visibility = None):
    """Declares the platform `name`, for use with `--platforms`.

    MODULE.bazel has to name the package in `register_toolchains`. The constraint
    `name_constraint` serves in `select` and `target_compatible_with`.

    A hardware map and the command line outrank what is said here about flashing.

    Args:
      name: Name of the platform.
      board: The board target, as for `west build -b`. Defaults to `name`.
      legacy_board: The name of the board before Zephyr 3.7, where that differs.
      simulator: Whether images run on the host (`_sim`) rather than on hardware (`_hw`).
      runner: The flasher: `probe-rs` or the name of a west runner. Defaults to the build's.
      runner_args: Arguments for that flasher, as `west flash` takes them, after the build's own.
        `$(rootpath)` names one of `files` or `tools`.
      chip: probe-rs's name for the chip, where it cannot be worked out from the build.
      tools: Programs that are used in place of the installed ones of the same name.
      files: Files that the flasher reads.
      constraint_values: Further constraints, such as the CPU.
      visibility: Visibility of the platform and of its constraint.
    """
    if simulator and (runner or runner_args or chip or tools or files):
        fail("{}: a simulator is not flashed; drop `runner`, `runner_args`, `chip`, `tools` and `files`".format(name))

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
        runner = runner,
        runner_args = runner_args,
        chip = chip,
        tools = tools,
        files = files,
    )
    native.toolchain(
        name = name + "_toolchain",
        target_compatible_with = [constraint],
        toolchain = name + "_description",
        toolchain_type = BOARD_TOOLCHAIN_TYPE,
    )
