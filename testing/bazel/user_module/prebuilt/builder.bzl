"""An image builder that takes a finished program."""

load("@ztest_runner//bazel_overlay:providers.bzl", "ZtestImageInfo")

def _zephyr_app_impl(ctx):
    return [ZtestImageInfo(image = ctx.file.program)]

zephyr_app = rule(
    implementation = _zephyr_app_impl,
    attrs = {"program": attr.label(allow_single_file = True)},
)
