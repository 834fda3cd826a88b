"""Works out which Zephyr board the target platform stands for."""

load("@ztest_builder//:settings.bzl", "HW", "SIM", "ZEPHYR_BAZEL")
load(":flashing.bzl", "FLASHING_ATTRIBUTES", "flashing_options", "flashing_runfiles")

BOARD_TOOLCHAIN_TYPE = Label("//boards:toolchain_type")

ZephyrBoardInfo = provider(
    "A Zephyr board. The names are None for a hardware platform that gives none.",
    fields = {
        "flashing_options": "Options of `ztest-runner run` that say how the board is flashed.",
        "flashing_runfiles": "The tools and files that those options name.",
        "legacy_name": "The name before Zephyr 3.7.",
        "name": "The board target, as for `west build -b`.",
    },
)

_NEITHER_SIM_NOR_HW = """

The platform {platform} is neither a simulator nor a board, so a ztest cannot run on it.
  Use --platforms=@ztest_runner//boards:native_sim, or declare the platform with `zephyr_board`
  from @ztest_runner//bazel_overlay:board.bzl, which adds @ztest_runner//boards:sim or :hw.
"""

_NOT_ZEPHYR_BAZELS = """

The platform {platform} has neither @zephyr//boards:sim nor :hw, so a ztest cannot run on it.
  Use one that has, such as --platforms=@zephyr//boards/native/native_sim:native. For a board,
  declare a platform with this one in `parents` and @zephyr//boards:hw in `constraint_values`.
"""

_NOT_REGISTERED = """

The board of the platform {platform} is not registered.
  Add register_toolchains("//{package}:all") to MODULE.bazel.
"""

def _board_description_impl(ctx):
    return [platform_common.ToolchainInfo(board = ZephyrBoardInfo(
        name = ctx.attr.board,
        legacy_name = ctx.attr.legacy_board or ctx.attr.board,
        flashing_options = flashing_options(ctx),
        flashing_runfiles = flashing_runfiles(ctx),
    ))]

board_description = rule(
    implementation = _board_description_impl,
    attrs = FLASHING_ATTRIBUTES | {
        "board": attr.string(doc = "The board target.", mandatory = True),
        "legacy_board": attr.string(doc = "The name before Zephyr 3.7, where that differs."),
    },
)

def _has(ctx, constraint):
    return ctx.target_platform_has_constraint(constraint[platform_common.ConstraintValueInfo])

def is_host(platform, host_platform):
    """Whether `platform` is the one that Bazel takes when `--platforms` is not given."""
    return platform in (host_platform, Label("@platforms//host"))

def targets_host_platform(ctx):
    return is_host(ctx.fragments.platform.platform, ctx.fragments.platform.host_platform)

def _target_board_impl(ctx):
    platform = ctx.fragments.platform.platform
    is_hardware = _has(ctx, ctx.attr._hw)
    if not (is_hardware or targets_host_platform(ctx) or _has(ctx, ctx.attr._sim)):
        fail((_NOT_ZEPHYR_BAZELS if ZEPHYR_BAZEL else _NEITHER_SIM_NOR_HW).format(platform = platform))

    if _has(ctx, ctx.attr._no_board):
        name = None if is_hardware else "native_sim"
        return [ZephyrBoardInfo(name = name, legacy_name = name, flashing_options = [], flashing_runfiles = ctx.runfiles())]
    toolchain = ctx.toolchains[BOARD_TOOLCHAIN_TYPE]
    if not toolchain:
        fail(_NOT_REGISTERED.format(platform = platform, package = platform.package))
    return [toolchain.board]

target_board = rule(
    doc = "The board of the target platform. Fails to analyse where no ztest could run.",
    implementation = _target_board_impl,
    attrs = {
        "_hw": attr.label(default = HW),
        "_no_board": attr.label(default = "//boards:no_board"),
        "_sim": attr.label(default = SIM),
    },
    fragments = ["platform"],
    toolchains = [config_common.toolchain_type(BOARD_TOOLCHAIN_TYPE, mandatory = False)],
)
