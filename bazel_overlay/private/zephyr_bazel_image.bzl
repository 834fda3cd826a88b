"""Turns what zephyr-bazel's `zephyr_app` makes into a build directory."""

load("@ztest_builder//:settings.bzl", "HW", "ZEPHYR_BAZEL")
load("//bazel_overlay:providers.bzl", "ZtestImageInfo")
load(":board.bzl", "is_host")
load(":launcher.bzl", "ImageOptionsInfo", "RUNFILES_ROOT")

_PLATFORMS = "//command_line_option:platforms"
_HOST_PLATFORM = "//command_line_option:host_platform"

def _host_is_native_sim_impl(settings, _attr):
    if all([is_host(platform, settings[_HOST_PLATFORM]) for platform in settings[_PLATFORMS]]):
        return {_PLATFORMS: [ZEPHYR_BAZEL + "//boards/native/native_sim:native"]}
    return {}

_host_is_native_sim = transition(
    implementation = _host_is_native_sim_impl,
    inputs = [_PLATFORMS, _HOST_PLATFORM],
    outputs = [_PLATFORMS],
)

def _runfiles_path(ctx, file):
    path = file.short_path
    return path.removeprefix("../") if path.startswith("../") else ctx.workspace_name + "/" + path

def _tool_directories(files):
    """Where a board's `tools` may have a flasher: in a bin/, or at the top of another repository."""
    directories = {file.short_path.rpartition("/")[0]: None for file in files}
    return [path for path in directories if path.endswith("/bin") or path.rpartition("/")[0] == ".."]

def _zephyr_bazel_image_impl(ctx):
    app, runners = ctx.attr.app[0][DefaultInfo], ctx.attr.runners_yaml[0][DefaultInfo]
    config_name = "zephyr/{}.config".format(ctx.attr.app[0].label.name)
    configs = [file for file in app.default_runfiles.files.to_list() if file.path.endswith(config_name)]
    if not configs:
        fail("this zephyr-bazel gives {} no {} among its runfiles".format(ctx.attr.app[0].label, config_name))
    is_hardware = ctx.target_platform_has_constraint(ctx.attr._hw[platform_common.ConstraintValueInfo])

    runfiles = runners.default_runfiles.files.to_list() if is_hardware else []
    named = [file for file in runfiles if file.extension in ["bin", "hex"] or "/support/" in file.path]
    fixed = [ctx.file.elf, configs[0], ctx.file.runners_yaml]
    directory = ctx.actions.declare_directory(ctx.label.name + ".build")
    ctx.actions.run(
        executable = ctx.file._gather,
        arguments = [directory.path, "zephyr.elf" if is_hardware else "zephyr.exe"] +
                    [file.path for file in fixed] +
                    [path for file in named for path in [_runfiles_path(ctx, file), file.path]],
        inputs = fixed + named,
        outputs = [directory],
        mnemonic = "ZtestGatherBuild",
        use_default_shell_env = True,
    )
    if not is_hardware:
        return [ZtestImageInfo(image = directory)]
    launcher = app.files_to_run.executable
    return [
        DefaultInfo(runfiles = ctx.runfiles([launcher]).merge_all([app.default_runfiles, runners.default_runfiles])),
        ImageOptionsInfo(options = ["--default-launcher=" + RUNFILES_ROOT + launcher.short_path] + [
            "--tool-dir=" + RUNFILES_ROOT + path
            for path in _tool_directories(runfiles)
        ]),
        ZtestImageInfo(image = directory),
    ]

zephyr_bazel_image = rule(
    implementation = _zephyr_bazel_image_impl,
    attrs = {
        "app": attr.label(doc = "The `zephyr_app`, X.", cfg = _host_is_native_sim, mandatory = True),
        "elf": attr.label(doc = "X.elf.", allow_single_file = True, cfg = _host_is_native_sim, mandatory = True),
        "runners_yaml": attr.label(doc = "X_runners_yaml.", allow_single_file = True, cfg = _host_is_native_sim, mandatory = True),
        "_gather": attr.label(default = ":gather_zephyr_bazel.sh", allow_single_file = True),
        "_hw": attr.label(default = HW),
    },
)
