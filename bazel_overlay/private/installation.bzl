"""Describes the Zephyr workspace and the host tools that images are built with."""

ZephyrInstallationInfo = provider(
    "A Zephyr workspace outside Bazel's tree of inputs.",
    fields = {
        "cmake_args": "Arguments that name the modules.",
        "digests": "Files that change whenever Zephyr, a module or a tool does.",
        "env": "The whole environment of a build. Has no ZEPHYR_BASE if no Zephyr is named.",
        "legacy_board_names": "Whether this Zephyr is older than 3.7.",
        "only_package": "For the stand-in: the tree of packages that may use it.",
        "python": "The interpreter that has Zephyr's requirements. Empty if none is needed.",
    },
)

_NO_ZEPHYR = """

No Zephyr is configured for {label}. Name your Zephyr workspace in MODULE.bazel:

    zephyr = use_extension("@ztest_runner//bazel_overlay:extensions.bzl", "zephyr")
    zephyr.workspace(base = "../zephyrproject/zephyr")

or set ZEPHYR_BASE, in the environment or with --repo_env=ZEPHYR_BASE=/path/to/zephyr.
"""

def check_installation_serves(installation, label):
    """Fails, saying how to name a Zephyr, unless `installation` may build `label`.

    Args:
      installation: A `ZephyrInstallationInfo`.
      label: The label of an image.
    """
    only = installation.only_package
    is_allowed = not only or (not label.repo_name and (label.package + "/").startswith(only + "/"))
    if "ZEPHYR_BASE" not in installation.env or not is_allowed:
        fail(_NO_ZEPHYR.format(label = label))

def _zephyr_installation_impl(ctx):
    return [ZephyrInstallationInfo(
        cmake_args = ctx.attr.cmake_args,
        digests = ctx.files.digests,
        env = ctx.attr.env,
        legacy_board_names = ctx.attr.legacy_board_names,
        only_package = ctx.attr.only_package,
        python = ctx.attr.python,
    )]

zephyr_installation = rule(
    doc = "Its attributes are the fields of `ZephyrInstallationInfo`.",
    implementation = _zephyr_installation_impl,
    attrs = {
        "cmake_args": attr.string_list(),
        "digests": attr.label_list(allow_files = True),
        "env": attr.string_dict(),
        "legacy_board_names": attr.bool(),
        "only_package": attr.string(),
        "python": attr.string(),
    },
)
