"""Locates Zephyr, its modules and its tools, and describes them as a `zephyr_installation`."""

load(":host_tools.bzl", "build_environment", "find_python", "tools_of_build")
load(":west.bzl", "find_topdir", "is_module", "list_modules")

WORKSPACE_ATTRIBUTES = {
    "base": attr.string(doc = "Zephyr's directory. Defaults to $ZEPHYR_BASE."),
    "env": attr.string_dict(doc = "Variables for the build, such as ZEPHYR_SDK_INSTALL_DIR."),
    "extra_modules": attr.string_list(doc = "Further modules. Defaults to $EXTRA_ZEPHYR_MODULES."),
    "modules": attr.string_list(doc = "The modules. Defaults to $ZEPHYR_MODULES, or else to what west lists."),
    "python": attr.string(doc = "The interpreter that has Zephyr's requirements."),
}

# The checkouts outside the Bazel workspace, those that overlap it, and the tools.
DIGESTS = ["zephyr", "own_modules", "tools"]

_BUILD = """\
load({rule}, "zephyr_installation")

zephyr_installation(
    name = "installation",
    visibility = ["//visibility:public"],
{attributes})
"""

def _resolve(rctx, location):
    """Takes a path that is absolute, or relative to the workspace or to `~`.

    Links stay unresolved, so that pointing one at another checkout changes the digest.
    """
    if location.startswith("~/"):
        location = rctx.getenv("HOME", "") + location[1:]
    return rctx.path(location) if location.startswith("/") else rctx.workspace_root.get_child(location)

def _find_base(rctx, location):
    base = _resolve(rctx, location)
    if not base.get_child("share", "zephyr-package", "cmake", "ZephyrConfig.cmake").exists:
        fail(("\n\n{} is not a Zephyr: it has no share/zephyr-package/cmake/ZephyrConfig.cmake.\n" +
              "  Point zephyr.workspace(base = ...) or ZEPHYR_BASE at the `zephyr` directory of your workspace.\n").format(base))
    return base

def _listed_modules(rctx, locations, variable):
    locations = locations or rctx.getenv(variable, "").split(";")
    modules = [_resolve(rctx, location) for location in locations if location]
    for module in modules:
        if not is_module(rctx, module):
            fail("\n\n{} is not a Zephyr module: it has no zephyr/module.yml.\n".format(module))
    return modules

def _write(rctx, roots = [], **attributes):
    env = attributes.get("env", {})
    roots = [str(root) for root in roots] + [path for path in env.get("PYTHONPATH", "").split(":") if path.startswith("/")]
    workspace = str(rctx.workspace_root) + "/"
    own = [root for root in roots if workspace.startswith(root + "/") or root.startswith(workspace)]
    questions = {
        "own_modules": {"roots": own},
        "tools": tools_of_build(rctx, env, attributes.get("python")),
        "zephyr": {"roots": [root for root in roots if root not in own]},
    }
    for part in DIGESTS:
        rctx.file(part + ".json", json.encode(questions[part]), executable = False)
    attributes["digests"] = ["@ztest_{}_digest//:digest.txt".format(part) for part in DIGESTS]
    rctx.file("BUILD.bazel", _BUILD.format(
        rule = repr(str(Label("//bazel_overlay/private:installation.bzl"))),
        attributes = "".join(["    {} = {},\n".format(name, repr(value)) for name, value in attributes.items()]),
    ))

def _write_zephyr(rctx, base):
    rctx.watch(base.get_child("west.yml"))
    topdir = find_topdir(rctx, base) or find_topdir(rctx, base.realpath)
    python = find_python(rctx, _resolve(rctx, rctx.attr.python) if rctx.attr.python else None, topdir)
    modules = _listed_modules(rctx, rctx.attr.modules, "ZEPHYR_MODULES")
    if topdir and not modules:
        modules = [module for module in list_modules(rctx, topdir, python) if module.realpath != base.realpath]
    modules += _listed_modules(rctx, rctx.attr.extra_modules, "EXTRA_ZEPHYR_MODULES")

    legacy_boards = base.get_child("boards", "posix")
    rctx.watch(legacy_boards)
    _write(
        rctx,
        roots = [base] + modules,
        # Naming the modules holds the build to those that the digest covers.
        cmake_args = ["-DZEPHYR_MODULES=" + ";".join([str(module) for module in modules])],
        python = python,
        env = build_environment(rctx, python, rctx.attr.env) | {"ZEPHYR_BASE": str(base)},
        legacy_board_names = legacy_boards.exists,
    )

def _write_stand_in(rctx, base):
    _write(
        rctx,
        roots = [base],
        env = build_environment(rctx, None, rctx.attr.env) | {"ZEPHYR_BASE": str(base)},
        only_package = rctx.attr.stand_in_package,
    )

def _zephyr_repository_impl(rctx):
    location = rctx.attr.base or rctx.getenv("ZEPHYR_BASE")
    if location:
        _write_zephyr(rctx, _find_base(rctx, location))
    elif rctx.attr.stand_in_base:
        _write_stand_in(rctx, _find_base(rctx, rctx.attr.stand_in_base))
    else:
        # Only the targets that need a Zephyr complain.
        _write(rctx)

zephyr_repository = repository_rule(
    implementation = _zephyr_repository_impl,
    attrs = WORKSPACE_ATTRIBUTES | {
        "stand_in_base": attr.string(doc = "What serves as Zephyr when none is named."),
        "stand_in_package": attr.string(doc = "The tree of packages that may use the stand-in."),
    },
)
