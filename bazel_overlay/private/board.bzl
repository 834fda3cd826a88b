"""Works out which Zephyr board the target platform stands for."""

ZephyrBoardInfo = provider(
    "A Zephyr board. The names are empty where the platform gives none.",
    fields = {
        "legacy_name": "The name before Zephyr 3.7.",
        "name": "The board target, as for `west build -b`.",
    },
)

_NEITHER_SIM_NOR_HW = """

The platform {platform} is neither a simulator nor a board, so a ztest cannot run on it.
  Use --platforms=@ztest_runner//boards:native_sim, or declare the platform with `zephyr_board`
  from @ztest_runner//bazel_overlay:board.bzl, which adds @ztest_runner//boards:sim or :hw.
"""

def _board_impl(ctx):
    return [ZephyrBoardInfo(
        name = ctx.attr.board,
        legacy_name = ctx.attr.legacy_board or ctx.attr.board,
    )]

board_description = rule(
    implementation = _board_impl,
    attrs = {
        "board": attr.string(doc = "The board target."),
        "legacy_board": attr.string(doc = "The name before Zephyr 3.7, where that differs."),
    },
)

def _has(ctx, constraint):
    return ctx.target_platform_has_constraint(constraint[platform_common.ConstraintValueInfo])

def _target_board_impl(ctx):
    platforms = ctx.fragments.platform
    is_host = platforms.platform in (platforms.host_platform, Label("@platforms//host"))
    is_hardware = _has(ctx, ctx.attr._hw)
    if not (is_hardware or is_host or _has(ctx, ctx.attr._sim)):
        fail(_NEITHER_SIM_NOR_HW.format(platform = platforms.platform))
    declared = ctx.attr.declared[ZephyrBoardInfo]
    return [declared if declared.name or is_hardware else ctx.attr.default[ZephyrBoardInfo]]

target_board = rule(
    doc = "The board of the target platform. Fails to analyse where no ztest could run.",
    implementation = _target_board_impl,
    attrs = {
        "declared": attr.label(doc = "The board that the platform names.", providers = [ZephyrBoardInfo]),
        "default": attr.label(doc = "The board of a simulator that names none.", providers = [ZephyrBoardInfo]),
        "_hw": attr.label(default = "//boards:hw"),
        "_sim": attr.label(default = "//boards:sim"),
    },
    fragments = ["platform"],
)
