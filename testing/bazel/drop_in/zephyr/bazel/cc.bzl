"""`zephyr_app(name = X)` declares X, X.elf and X_runners_yaml, which give `DefaultInfo` alone."""

load(":runner.bzl", "ZephyrRunnerConfigInfo")

_BuiltInfo = provider("What the three targets share.", fields = ["config", "elf", "flasher", "hex"])

_BOARD = select({
    Label("//boards:hw"): "bbc_microbit",
    Label("//boards:sim"): "native_sim",
    "//conditions:default": "",
})

def zephyr_cc_library(name, srcs = [], deps = [], **kwargs):
    native.filegroup(name = name, srcs = srcs + deps, **kwargs)

def _built_impl(ctx):
    if not ctx.attr.board:
        fail("this platform is no board of zephyr-bazel's")
    names = ["{}_bin.elf", "{}_hex_gen.hex", "zephyr/{}.config"]
    elf, hex_file, config = [ctx.actions.declare_file(name.format(ctx.attr.app)) for name in names]
    ctx.actions.run(
        executable = ctx.file._build,
        arguments = [ctx.attr.board] + [file.path for file in [elf, hex_file, config] + ctx.files.deps],
        inputs = ctx.files.deps,
        outputs = [elf, hex_file, config],
        execution_requirements = {"local": ""},
        use_default_shell_env = True,
    )
    return [_BuiltInfo(config = config, elf = elf, flasher = ctx.attr._flasher[ZephyrRunnerConfigInfo], hex = hex_file)]

_built = rule(
    implementation = _built_impl,
    attrs = {
        "app": attr.string(),
        "board": attr.string(),
        "deps": attr.label_list(),
        "_build": attr.label(default = ":build.sh", allow_single_file = True),
        "_flasher": attr.label(default = "//:board_runner_config"),
    },
)

def _in_runfiles(ctx, file):
    return (ctx.workspace_name + "/" + file.short_path).removeprefix(ctx.workspace_name + "/../")

def _flashing_files(built):
    return [built.elf, built.hex] + built.flasher.tools + ([built.flasher.runner_source] if built.flasher.runner_source else [])

def _runners_yaml_impl(ctx):
    built = ctx.attr.built[_BuiltInfo]
    flasher = built.flasher
    files = {"elf_file": built.elf, "hex_file": built.hex, "runner_source": flasher.runner_source}
    lines = ["config:", "  board_dir: " + flasher.board_dir]
    lines += ["  {}: {}".format(key, _in_runfiles(ctx, file)) for key, file in files.items() if file]
    if flasher.runner:
        lines += ["runners:", "  - " + flasher.runner, "flash-runner: " + flasher.runner, "args:", "  " + flasher.runner + ":"]
        lines += ["    - " + argument for argument in flasher.args]
    else:
        lines += ["runners:", "flash-runner: ", "args:"]
    yaml = ctx.actions.declare_file(ctx.label.name + ".yaml")
    ctx.actions.write(yaml, "\n".join(lines) + "\n")
    return [DefaultInfo(files = depset([yaml]), runfiles = ctx.runfiles(_flashing_files(built)))]

def _launcher_impl(ctx):
    built = ctx.attr.built[_BuiltInfo]
    words = [built.flasher.runner_source, built.hex] if built.flasher.runner_source else [built.elf]
    launcher = ctx.actions.declare_file(ctx.label.name)
    command = " ".join(['"$runfiles/{}"'.format(_in_runfiles(ctx, file)) for file in words])
    ctx.actions.write(launcher, "#!/bin/sh\nrunfiles=${RUNFILES_DIR:-$0.runfiles}\nexec " + command + ' "$@"\n', is_executable = True)
    return [DefaultInfo(
        executable = launcher,
        files = depset([launcher, built.elf]),
        runfiles = ctx.runfiles(_flashing_files(built) + [built.config]),
    )]

def _elf_impl(ctx):
    elf = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = elf, target_file = ctx.attr.built[_BuiltInfo].elf, is_executable = True)
    return [DefaultInfo(executable = elf)]

_runners_yaml = rule(implementation = _runners_yaml_impl, attrs = {"built": attr.label()})
_launcher = rule(implementation = _launcher_impl, attrs = {"built": attr.label()}, executable = True)
_elf = rule(implementation = _elf_impl, attrs = {"built": attr.label()}, executable = True)

def zephyr_app(name, testonly = False, **kwargs):
    """As in zephyr-bazel, only the inner target gets the common attributes.

    Args:
      name: X.
      testonly: Reaches every target.
      **kwargs: `deps`, and Bazel's common attributes.
    """
    _built(name = name + "_built", app = name, board = _BOARD, testonly = testonly, **kwargs)
    for declare, suffix in [(_launcher, ""), (_elf, ".elf"), (_runners_yaml, "_runners_yaml")]:
        declare(name = name + suffix, built = name + "_built", testonly = testonly)
