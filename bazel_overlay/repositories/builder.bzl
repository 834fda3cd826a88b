"""A repository with what the macro needs at load time, when neither a `load` nor a tag can be conditional."""

def _builder_repository_impl(rctx):
    pool = rctx.getenv("ZTEST_BOARD_POOL") or "0"
    if pool not in ["0", "1"]:
        fail("ZTEST_BOARD_POOL is '{}', and has to be 0 or 1. --local_resources=board=N gives the number of boards".format(pool))
    rctx.file("BUILD.bazel")
    rctx.file("settings.bzl", "BOARD_POOL = {}\n".format(pool == "1"))
    rctx.file("builder.bzl", 'load({}, _zephyr_app = "zephyr_app")\n\nzephyr_app = _zephyr_app\n'.format(
        repr(rctx.attr.bzl),
    ))

builder_repository = repository_rule(
    implementation = _builder_repository_impl,
    attrs = {"bzl": attr.string(doc = "Canonical label of the builder's file.", mandatory = True)},
)
