"""A repository with what the macro needs at load time, when neither a `load` nor a tag can be conditional."""

_BUILDER = """\
load({app}, _zephyr_app = "zephyr_app")
load({library}, _zephyr_cc_library = "zephyr_cc_library")

zephyr_app = _zephyr_app
zephyr_cc_library = _zephyr_cc_library
"""

def _is_pool(rctx):
    pool = rctx.getenv("ZTEST_BOARD_POOL") or "0"
    if pool not in ["0", "1"]:
        fail("ZTEST_BOARD_POOL is '{}', and has to be 0 or 1. --local_resources=board=N gives the number of boards".format(pool))
    return pool == "1"

def _remote_properties(rctx):
    text = (rctx.getenv("ZTEST_REMOTE_BOARDS") or "").strip()
    pairs = [pair.partition("=") for pair in text.split(",") if text]
    if not all([name.strip() and value.strip() for name, _, value in pairs]):
        fail("ZTEST_REMOTE_BOARDS is '{}', and has to be execution properties, as in Pool=nrf52840dk,OSFamily=linux".format(text))
    return {name.strip(): value.strip() for name, _, value in pairs}

def _builder_repository_impl(rctx):
    boards = (rctx.attr.zephyr_bazel or str(Label("//boards")).partition("//")[0]) + "//boards"
    settings = {
        "BOARD_POOL": _is_pool(rctx),
        "HW": boards + ":hw",
        "REMOTE_BOARDS": _remote_properties(rctx),
        "SIM": boards + ":sim",
        "ZEPHYR_BAZEL": rctx.attr.zephyr_bazel,
    }
    rctx.file("BUILD.bazel")
    rctx.file("settings.bzl", "".join(["{} = {}\n".format(name, repr(value)) for name, value in settings.items()]))
    rctx.file("builder.bzl", _BUILDER.format(app = repr(rctx.attr.app), library = repr(rctx.attr.library)))

builder_repository = repository_rule(
    implementation = _builder_repository_impl,
    attrs = {
        "app": attr.string(doc = "Canonical label of the file with `zephyr_app`.", mandatory = True),
        "library": attr.string(doc = "The same for `zephyr_cc_library`.", mandatory = True),
        "zephyr_bazel": attr.string(doc = "The canonical name of zephyr-bazel's repository, if it builds the images."),
    },
)
