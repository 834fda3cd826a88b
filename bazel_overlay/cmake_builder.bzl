"""The default image builder: Zephyr's own CMake, with the package as the application directory."""

load("//bazel_overlay/private:cmake_image.bzl", "cmake_image")

# What Zephyr looks for by name in an application directory.
_APP_FILES = [
    "*.overlay",
    "Kconfig*",
    "VERSION",
    "boards/**",
    "dts/**",
    "snippets/**",
    "socs/**",
]

def zephyr_app(name, prj_conf = None, app_files = [], **kwargs):
    """Builds a Zephyr image for the board of the target platform.

    Args:
      name: Name of the target, and of the program or ELF file that it makes.
      prj_conf: The main configuration. Defaults to the package's prj.conf, or if there is
        none, to CONFIG_ZTEST=y alone.
      app_files: Further files that the configuration refers to. The package's Kconfig,
        overlays, boards/, socs/, dts/ and snippets/ need not be listed.
      **kwargs: `srcs`, `deps`, `includes`, `defines`, `copts`, `extra_conf`, `overlays`,
        `cmake_args`, `cmake_files`, and Bazel's common attributes.
    """
    if not kwargs.get("srcs") and not kwargs.get("deps"):
        fail("'{}' has nothing to compile: give `srcs` or `deps`, or give the ztest a finished `image`".format(name))
    if not prj_conf:
        found = native.glob(["prj.conf"], allow_empty = True)
        prj_conf = found[0] if found else Label("//bazel_overlay/private:default_prj.conf")

    # A group of its own, because `app_files` may name one of these files again.
    native.filegroup(
        name = name + "_app_files",
        srcs = native.glob(_APP_FILES, allow_empty = True),
        tags = ["manual"],
        visibility = ["//visibility:private"],
    )
    cmake_image(
        name = name,
        prj_conf = prj_conf,
        app_files = [name + "_app_files"] + app_files,
        **kwargs
    )
