"""The rule that builds one image with Zephyr's CMake."""

load("//bazel_overlay:providers.bzl", "ZtestImageInfo")
load(":board.bzl", "ZephyrBoardInfo")
load(":cmake_arg_flag.bzl", "CmakeArgsInfo")
load(":cmake_lists.bzl", "write_cmake_lists")
load(":installation.bzl", "ZephyrInstallationInfo", "check_installation_serves")
load(":launcher.bzl", "launcher_attributes", "write_watcher")
load(":library.bzl", "SOURCE_ATTRIBUTES", "collect_sources", "is_code", "join_path")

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

def _list_file(ctx, files):
    return ctx.actions.args().add_all(files).set_param_file_format("multiline").use_param_file("%s", use_always = True)

def _cmake_image_impl(ctx):
    zephyr = ctx.attr._zephyr[ZephyrInstallationInfo]
    check_installation_serves(zephyr, ctx.label)
    board = _board_name(ctx, zephyr)

    sources = collect_sources(ctx)
    units = sources.units.to_list()
    if not units:
        fail("there is nothing to compile: `srcs` and `deps` hold no C, C++ or assembly file")
    cmake_lists = write_cmake_lists(ctx, units)

    app_inputs = depset(
        ctx.files.app_files + ctx.files.cmake_files + ctx.files.extra_conf + ctx.files.overlays,
        transitive = [sources.files],
    )

    # There is no telling what the user's own CMake code reads.
    code = [] if ctx.files.cmake_files else [file for file in sources.files.to_list() if is_code(file)]

    executable = ctx.actions.declare_file(ctx.label.name)
    build_directory = ctx.actions.declare_directory(ctx.label.name + ".build")
    arguments = ctx.actions.args()
    arguments.add(join_path(ctx.label.workspace_root, ctx.label.package))
    arguments.add_all([cmake_lists, ctx.file.prj_conf, zephyr.digest, ctx.file._keep_results])
    arguments.add_all([executable, build_directory], expand_directories = False)
    arguments.add(board)
    arguments.add_all(zephyr.cmake_args + ctx.attr.cmake_args + ctx.attr._cmake_arg[CmakeArgsInfo].args)

    ctx.actions.run(
        executable = ctx.file._build_image,
        arguments = [_list_file(ctx, app_inputs), _list_file(ctx, code), arguments],
        inputs = depset([cmake_lists, ctx.file.prj_conf, zephyr.digest], transitive = [app_inputs]),
        tools = [ctx.file._keep_results],
        outputs = [executable, build_directory],
        env = _environment(zephyr, board),
        # Zephyr and the toolchain are named by their paths on this machine, and the build is kept for the next edit.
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
        "_build_image": attr.label(default = ":build_image.sh", allow_single_file = True),
        "_cmake_arg": attr.label(default = "//bazel_overlay:cmake_arg"),
        "_cmake_lists_template": attr.label(default = ":CMakeLists.txt.tpl", allow_single_file = True),
        "_keep_results": attr.label(default = ":keep_results.sh", allow_single_file = True),
        "_zephyr": attr.label(default = "@ztest_zephyr//:installation"),
    },
    executable = True,
    fragments = ["platform"],
    provides = [ZtestImageInfo],
)
