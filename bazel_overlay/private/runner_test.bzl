"""The test rule: hands one image to `ztest-runner run`."""

load("//bazel_overlay:providers.bzl", "ZtestImageInfo")

def _shell_quote(text):
    return "'" + text.replace("'", "'\\''") + "'"

def _runner_test_impl(ctx):
    image = ctx.attr.image[ZtestImageInfo].image
    launcher = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.expand_template(
        template = ctx.file._launcher,
        output = launcher,
        substitutions = {
            "@IMAGE@": _shell_quote(image.short_path),
            "@RUNNER@": _shell_quote(ctx.file._runner.short_path),
            "@WORKSPACE@": ctx.workspace_name,
        },
        is_executable = True,
    )
    runfiles = ctx.runfiles([ctx.file._runner, image] + ctx.files.data).merge_all([
        target[DefaultInfo].default_runfiles
        for target in [ctx.attr.image] + ctx.attr.data
    ])
    return [
        DefaultInfo(executable = launcher, runfiles = runfiles),
        RunEnvironmentInfo(
            environment = {
                name: ctx.expand_location(value, ctx.attr.data)
                for name, value in ctx.attr.env.items()
            },
            inherited_environment = ctx.attr.env_inherit,
        ),
    ]

runner_test = rule(
    implementation = _runner_test_impl,
    attrs = {
        "data": attr.label_list(doc = "Files that the test reads when it runs.", allow_files = True),
        "env": attr.string_dict(doc = "Environment of the test; `$(rootpath)` is expanded."),
        "env_inherit": attr.string_list(doc = "Variables taken from the caller's environment."),
        "image": attr.label(doc = "The firmware.", mandatory = True, providers = [ZtestImageInfo]),
        "_launcher": attr.label(default = ":launcher.sh.tpl", allow_single_file = True),
        "_platform_check": attr.label(default = ":target_board"),
        "_runner": attr.label(
            default = "@ztest_runner_bin//:ztest-runner",
            allow_single_file = True,
            cfg = config.exec("test"),
        ),
    },
    # The runner executes on the host whatever the target platform is. Without this group,
    # Bazel 9 looks for an execution platform that is the board.
    exec_groups = {"test": exec_group()},
    test = True,
)
