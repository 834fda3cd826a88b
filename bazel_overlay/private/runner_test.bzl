"""The test rule: hands one image to `ztest-runner run`."""

load("//bazel_overlay:providers.bzl", "ZtestImageInfo")
load(":board.bzl", "ZephyrBoardInfo", "targets_host_platform")
load(":launcher.bzl", "ImageOptionsInfo", "launcher_attributes", "write_launcher")

# Each stands for the runner's option of the same name.
_SWITCHES = ["always_flash", "erase", "expect_reboot", "ignore_faults", "recover"]

def _options(ctx):
    switches = ["--" + name.replace("_", "-") for name in _SWITCHES if getattr(ctx.attr, name)]
    return (
        (ctx.attr.image[ImageOptionsInfo].options if ImageOptionsInfo in ctx.attr.image else []) +
        switches +
        ["--fixture=" + fixture for fixture in ctx.attr.fixtures] +
        (["--timeout={}".format(ctx.attr.stop_at)] if ctx.attr.stop_at else []) +
        (["--success-signature=" + ctx.attr.success_signature] if ctx.attr.success_signature else [])
    )

def _as_typed(label):
    """For the rerun command. Another repository keeps its canonical name, which is valid anywhere."""
    return str(label) if label.repo_name else "//{}:{}".format(label.package, label.name)

def _environment(ctx):
    environment = {name: ctx.expand_location(value, ctx.attr.data) for name, value in ctx.attr.env.items()}
    environment["ZTEST_BAZEL_ON_BOARD"] = "1" if ctx.attr.on_board else "0"
    if not targets_host_platform(ctx):
        environment["ZTEST_BAZEL_PLATFORM"] = _as_typed(ctx.fragments.platform.platform)
    return environment

def _runner_test_impl(ctx):
    image = ctx.attr.image[ZtestImageInfo].image
    launcher, runfiles = write_launcher(ctx, ctx.label.name, image, ctx.attr._board[ZephyrBoardInfo], _options(ctx))
    runfiles = ctx.runfiles(ctx.files.data).merge_all(
        [runfiles] +
        [target[DefaultInfo].default_runfiles for target in [ctx.attr.image] + ctx.attr.data],
    )
    inherited = ctx.attr.env_inherit + [name for name in ctx.attr.env_defaults if name not in ctx.attr.env]
    return [
        DefaultInfo(executable = launcher, runfiles = runfiles),
        RunEnvironmentInfo(environment = _environment(ctx), inherited_environment = inherited),
    ]

runner_test = rule(
    implementation = _runner_test_impl,
    attrs = launcher_attributes(config.exec("test")) | {name: attr.bool() for name in _SWITCHES} | {
        "data": attr.label_list(doc = "Files that the test reads when it runs.", allow_files = True),
        "env": attr.string_dict(doc = "Environment of the test; `$(rootpath)` is expanded."),
        "env_defaults": attr.string_list(doc = "Like `env_inherit`, but `env` outranks them."),
        "env_inherit": attr.string_list(doc = "Variables taken from the caller's environment."),
        "fixtures": attr.string_list(doc = "What the board must have, by the hardware map's names."),
        "image": attr.label(doc = "The firmware.", mandatory = True, providers = [ZtestImageInfo]),
        "on_board": attr.bool(doc = "Whether the image has to run on a board, or else on a simulator."),
        "stop_at": attr.int(doc = "Seconds that the image may take, not counting the wait for a board and flashing."),
        "success_signature": attr.string(doc = "Text that decides a pass, in place of ztest's results."),
    },
    # The runner executes on the host whatever the target platform is. Without this group,
    # Bazel 9 looks for an execution platform that is the board.
    exec_groups = {"test": exec_group()},
    fragments = ["platform"],
    test = True,
)
