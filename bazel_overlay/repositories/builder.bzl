"""A repository that forwards to the chosen builder, since a `load` cannot be conditional."""

def _builder_repository_impl(rctx):
    rctx.file("BUILD.bazel")
    rctx.file("builder.bzl", 'load({}, _zephyr_app = "zephyr_app")\n\nzephyr_app = _zephyr_app\n'.format(
        repr(rctx.attr.bzl),
    ))

builder_repository = repository_rule(
    implementation = _builder_repository_impl,
    attrs = {"bzl": attr.string(doc = "Canonical label of the builder's file.", mandatory = True)},
)
