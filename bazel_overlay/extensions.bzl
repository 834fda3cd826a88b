"""The `zephyr` module extension: the root module names its Zephyr and its image builder."""

load("//bazel_overlay/repositories:builder.bzl", "builder_repository")
load("//bazel_overlay/repositories:digest.bzl", "digest_repository")
load("//bazel_overlay/repositories:zephyr.bzl", "DIGESTS", "WORKSPACE_ATTRIBUTES", "zephyr_repository")

def _root_tag(module_ctx, name):
    tags = [
        tag
        for module in module_ctx.modules
        if module.is_root
        for tag in getattr(module.tags, name)
    ]
    if len(tags) > 1:
        fail("MODULE.bazel may call zephyr.{} only once".format(name))
    return tags[0] if tags else None

def _builder_settings(module_ctx):
    builder, zephyr_bazel = _root_tag(module_ctx, "builder"), _root_tag(module_ctx, "zephyr_bazel")
    if builder and zephyr_bazel:
        fail("MODULE.bazel may call zephyr.builder or zephyr.zephyr_bazel, but not both")
    if zephyr_bazel:
        rules = str(zephyr_bazel.bzl)
        return {"app": rules, "library": rules, "zephyr_bazel": rules.partition("//")[0]}
    return {
        "app": str(builder.bzl if builder else Label("//bazel_overlay:cmake_builder.bzl")),
        "library": str(Label("//bazel_overlay/private:library.bzl")),
    }

def _zephyr_impl(module_ctx):
    workspace = _root_tag(module_ctx, "workspace")
    stand_in = _root_tag(module_ctx, "stand_in")

    settings = {name: getattr(workspace, name) for name in WORKSPACE_ATTRIBUTES} if workspace else {}
    if stand_in:
        settings.update(stand_in_base = stand_in.base, stand_in_package = stand_in.package)
    zephyr_repository(name = "ztest_zephyr", **settings)

    # Each has a repository of its own, so that a change to one does not mean hashing the others again.
    for part in DIGESTS:
        digest_repository(name = "ztest_{}_digest".format(part), question = "@ztest_zephyr//:{}.json".format(part))

    builder_repository(name = "ztest_builder", **_builder_settings(module_ctx))
    return module_ctx.extension_metadata(reproducible = True)

zephyr = module_extension(
    implementation = _zephyr_impl,
    tag_classes = {
        "builder": tag_class(
            doc = "Replaces the image builder.",
            attrs = {
                "bzl": attr.label(
                    doc = "A file whose `zephyr_app` declares a target that gives `ZtestImageInfo`.",
                    mandatory = True,
                ),
            },
        ),
        "stand_in": tag_class(
            doc = "For ztest_runner's own examples: what builds them when no Zephyr is named.",
            attrs = {
                "base": attr.string(doc = "The directory that serves as ZEPHYR_BASE.", mandatory = True),
                "package": attr.string(doc = "The tree of packages that may use it.", mandatory = True),
            },
        ),
        "workspace": tag_class(doc = "Names the Zephyr workspace.", attrs = WORKSPACE_ATTRIBUTES),
        "zephyr_bazel": tag_class(
            doc = "Builds the images with zephyr-bazel, for its platforms.",
            attrs = {"bzl": attr.label(doc = "Its file with `zephyr_app`.", mandatory = True)},
        ),
    },
)
