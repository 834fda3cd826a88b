"""The rule that builds one image with Zephyr's CMake."""

load("//bazel_overlay:providers.bzl", "ZtestImageInfo")
load(":board.bzl", "ZephyrBoardInfo")
load(":cmake_arg_flag.bzl", "CmakeArgsInfo")
load(":installation.bzl", "ZephyrInstallationInfo", "check_installation_serves")
load(":launcher.bzl", "launcher_attributes", "write_watcher")
load(":library.bzl", "SOURCE_ATTRIBUTES", "collect_sources", "join_path")

_NO_BOARD = """

The platform {platform} does not name a Zephyr board.
  Declare it with `zephyr_board` from @ztest_runner//bazel_overlay:board.bzl.
"""

def _board_name(ctx, zephyr):
    board = ctx.attr._board[ZephyrBoardInfo]
    if not board.name:
        fail(_NO_BOARD.format(platform = ctx.fragments.platform.platform))
    return board.legacy_name if zephyr.legacy_board_names else board.name

def _environment(zephyr, board):
    # Left to itself, Zephyr demands its SDK even for a board that uses the host's compiler.
    defaults = {"ZEPHYR_TOOLCHAIN_VARIANT": "host"} if board.startswith("native_") else {}
    return defaults | zephyr.env

def _paths(files):
    return [file.path for file in files]

def _check_each_source_has_one_owner(units):
    owners = {}
    for unit in units:
        for file in unit.srcs:
            if owners.setdefault(file, unit.label) != unit.label:
                fail("{} is a source of both {} and {}; keep it in one, and depend on that".format(
                    file.short_path,
                    owners[file],
                    unit.label,
                ))

def _described(unit):
    return {
        "includes": unit.includes.to_list(),
        "options": ["-D" + define for define in unit.defines.to_list()] + list(unit.copts),
        "srcs": _paths(unit.srcs),
    }

def _cmake_image_impl(ctx):
    zephyr = ctx.attr._zephyr[ZephyrInstallationInfo]
    check_installation_serves(zephyr, ctx.label)
    board = _board_name(ctx, zephyr)

    sources = collect_sources(ctx)
    units = sources.units.to_list()
    if not units:
        fail("there is nothing to compile: `srcs` and `deps` hold no C, C++ or assembly file")
    _check_each_source_has_one_owner(units)

    application_files = ctx.files.app_files + ctx.files.cmake_files + ctx.files.overlays
    inputs = depset(application_files + ctx.files.extra_conf, transitive = [sources.files])
    executable = ctx.actions.declare_file(ctx.label.name)
    build_directory = ctx.actions.declare_directory(ctx.label.name + ".build")

    # The runner reads this as its `Action`.
    action = ctx.actions.declare_file(ctx.label.name + ".action.json")
    ctx.actions.write(action, json.encode({
        "board": board,
        "build_directory": build_directory.path,
        "cmake_args": zephyr.cmake_args + ctx.attr.cmake_args + ctx.attr._cmake_arg[CmakeArgsInfo].args,
        "cmake_files": _paths(ctx.files.cmake_files),
        "executable": executable.path,
        "extra_conf": _paths(ctx.files.extra_conf),
        "has_application_files": bool(application_files),
        "inputs": _paths(inputs.to_list()),
        "overlays": _paths(ctx.files.overlays),
        "package": join_path(ctx.label.workspace_root, ctx.label.package),
        "prj_conf": ctx.file.prj_conf.path,
        "python": zephyr.python or None,
        "units": [_described(unit) for unit in units],
    }))
    ctx.actions.run(
        executable = ctx.file._runner,
        arguments = ["internal-action", action.path],
        inputs = depset([action, ctx.file.prj_conf] + zephyr.digests, transitive = [inputs]),
        outputs = [executable, build_directory],
        env = _environment(zephyr, board),
        # Zephyr and the toolchain are named by their paths on this machine, and the build cache is here too.
        execution_requirements = {"no-remote-exec": "", "no-sandbox": ""},
        mnemonic = "ZephyrBuild",
        progress_message = "Building %{label} for " + board,
    )
    program, runfiles = (executable, None) if board.startswith("native_") else write_watcher(ctx, build_directory, ctx.attr._board[ZephyrBoardInfo])
    return [
        DefaultInfo(executable = program, files = depset([executable]), runfiles = runfiles),
        ZtestImageInfo(image = build_directory),
    ]

cmake_image = rule(
    implementation = _cmake_image_impl,
    attrs = SOURCE_ATTRIBUTES | launcher_attributes("exec") | {
        "app_files": attr.label_list(
            doc = "Files that Zephyr finds by name, and files that the configuration includes.",
            allow_files = True,
        ),
        "cmake_args": attr.string_list(doc = "Arguments for CMake, such as `-DCONFIG_ASSERT=y`."),
        "cmake_files": attr.label_list(doc = "CMake code to include after the sources.", allow_files = [".cmake"]),
        "extra_conf": attr.label_list(doc = "Kconfig fragments, applied last and in order.", allow_files = True),
        "overlays": attr.label_list(doc = "Devicetree overlays, applied last and in order.", allow_files = True),
        "prj_conf": attr.label(doc = "The file that serves as prj.conf.", allow_single_file = True, mandatory = True),
        "_cmake_arg": attr.label(default = "//bazel_overlay:cmake_arg"),
        "_zephyr": attr.label(default = "@ztest_zephyr//:installation"),
    },
    executable = True,
    fragments = ["platform"],
    provides = [ZtestImageInfo],
)
