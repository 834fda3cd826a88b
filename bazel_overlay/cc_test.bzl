"""The `ztest` macro, and the rules that its firmware is made with."""

load("@ztest_builder//:builder.bzl", _zephyr_app = "zephyr_app", _zephyr_cc_library = "zephyr_cc_library")
load("@ztest_builder//:settings.bzl", "HW", "SIM", "ZEPHYR_BAZEL")
load("//bazel_overlay/private:bench.bzl", "bench_attributes")
load("//bazel_overlay/private:prebuilt_image.bzl", "prebuilt_image")
load("//bazel_overlay/private:runner_test.bzl", "runner_test")
load("//bazel_overlay/private:zephyr_bazel_image.bzl", "zephyr_bazel_image")

zephyr_app = _zephyr_app
zephyr_cc_library = _zephyr_cc_library

_TEST_ATTRIBUTES = [
    "args",
    "data",
    "env",
    "env_inherit",
    "exec_compatible_with",
    "exec_properties",
    "expect_reboot",
    "flaky",
    "ignore_faults",
    "local",
    "shard_count",
    "size",
    "stop_at",
    "success_signature",
    "timeout",
]

_HARDWARE_ATTRIBUTES = ["always_flash", "erase", "fixtures", "recover"]

def zephyr_cc_test(**kwargs):
    """A `zephyr_cc_library` that only tests may depend on."""
    zephyr_cc_library(testonly = True, **kwargs)

def _take(kwargs, names):
    return {name: kwargs.pop(name) for name in names if name in kwargs}

def _check(name, tags, attributes):
    stop_at = attributes.get("stop_at")
    if type(tags) != "list":
        fail("ztest '{}': `tags` has to be a list of strings, and cannot be a select()".format(name))
    if type(attributes.get("timeout")) == "int":
        fail("ztest '{}': `timeout` is Bazel's short, moderate, long or eternal; `stop_at` takes seconds".format(name))
    if type(stop_at) == "int" and stop_at <= 0:
        fail("ztest '{}': `stop_at` has to be 1 second or more".format(name))
    if attributes.get("success_signature") == "":
        fail("ztest '{}': any output would pass with an empty `success_signature`".format(name))

def _declare_image(name, image, common, kwargs):
    """Declares `name_bin`, and returns the target that the tests run."""
    binary = name + "_bin"
    if image != None:
        if kwargs:
            fail("ztest '{}' has a finished `image`, so `{}` would have no effect".format(name, kwargs.keys()[0]))
        prebuilt_image(name = binary, image = image, **common)
        return binary
    zephyr_app(name = binary, **(common | kwargs))
    if not ZEPHYR_BAZEL:
        return binary
    zephyr_bazel_image(
        name = name + "_image",
        app = binary,
        elf = binary + ".elf",
        runners_yaml = binary + "_runners_yaml",
        **(common | {"tags": ["manual"]})
    )
    return name + "_image"

def ztest(name, image = None, tags = None, target_compatible_with = [], visibility = None, **kwargs):
    """Declares the image `name_bin`, the tests `name_sim` and `name_hw`, and their suite `name`.

    Args:
      name: Name of the suite.
      image: A finished image, in place of sources: a file, a bundle, the files of a build
        directory, or the rule that makes one of these.
      tags: Tags of both tests. `manual` hides all four targets from wildcards, and `no-cache`
        makes `name_hw` run every time.
      target_compatible_with: Further constraints on the image and both tests.
      visibility: Visibility of all four targets.
      **kwargs: Bazel's test attributes (`size`, `args`, `shard_count` and so on), `ignore_faults`,
        `expect_reboot`, `stop_at` and `success_signature` go to both tests. `erase`, `recover`,
        `always_flash` and `fixtures` go to `name_hw`. The rest (`srcs`, `deps` and so on) go to
        `zephyr_app`.
    """
    tags = tags or []
    test_attributes = _take(kwargs, _TEST_ATTRIBUTES)
    hardware_attributes = test_attributes | _take(kwargs, _HARDWARE_ATTRIBUTES)
    _check(name, tags, test_attributes)

    # Any other tag on a suite would filter its members.
    manual = ["manual"] if "manual" in tags else []
    common = {
        "tags": manual,
        "target_compatible_with": target_compatible_with,
        "testonly": kwargs.pop("testonly", True),
        "visibility": visibility,
    }
    image = _declare_image(name, image, common, kwargs)
    runner_test(
        name = name + "_sim",
        image = image,
        tags = tags,
        # Skipped on hardware only. Were it skipped on a platform with neither constraint as
        # well, Bazel would succeed having run nothing; there it fails to analyse instead.
        target_compatible_with = target_compatible_with + select({
            Label(HW): [Label(SIM)],
            "//conditions:default": [],
        }),
        visibility = visibility,
        **test_attributes
    )
    runner_test(
        name = name + "_hw",
        image = image,
        on_board = True,
        target_compatible_with = target_compatible_with + [Label(HW)],
        visibility = visibility,
        **(hardware_attributes | bench_attributes(name, tags, hardware_attributes))
    )
    native.test_suite(
        name = name,
        tags = manual,
        tests = [name + "_sim", name + "_hw"],
        visibility = visibility,
    )
