"""The `ztest` macro, and the rules that its firmware is made with."""

load("@ztest_builder//:builder.bzl", _zephyr_app = "zephyr_app")
load("@ztest_builder//:settings.bzl", "BOARD_POOL")
load("//bazel_overlay/private:library.bzl", _zephyr_cc_library = "zephyr_cc_library")
load("//bazel_overlay/private:prebuilt_image.bzl", "prebuilt_image")
load("//bazel_overlay/private:runner_test.bzl", "runner_test")

zephyr_app = _zephyr_app
zephyr_cc_library = _zephyr_cc_library

_SIM = Label("//boards:sim")
_HW = Label("//boards:hw")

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
    "timeout",
]

_HARDWARE_ATTRIBUTES = ["always_flash", "erase", "fixtures", "recover"]

# In a pool the runner's locks hand out the boards, and a test that waits for its board needs no core.
_HARDWARE_TAGS = ["local"] + (["resources:board:1", "resources:cpu:0.1"] if BOARD_POOL else ["exclusive"])

# How the runner finds the bench. Bazel would drop or replace them.
_BENCH_VARIABLES = [
    "ZTEST_HARDWARE_MAP",
    "ZTEST_HELD_LOCKS",
    "ZTEST_LOCK_DIR",
    # The default map and the flashers are found as they are from the caller's shell.
    "HOME",
    "PATH",
    "ZEPHYR_JLINK_PATH",
    "ZEPHYR_OPENOCD_PATH",
    # These tell of a container, whose default lock directory nobody else sees.
    "KUBERNETES_SERVICE_HOST",
    "container",
]

def _take(kwargs, names):
    return {name: kwargs.pop(name) for name in names if name in kwargs}

def ztest(name, image = None, tags = [], target_compatible_with = [], visibility = None, **kwargs):
    """Declares the image `name_bin`, the tests `name_sim` and `name_hw`, and their suite `name`.

    Args:
      name: Name of the suite.
      image: A finished image, in place of sources: a file, a bundle, the files of a build
        directory, or the rule that makes one of these.
      tags: Tags of both tests. `manual` hides all four targets from wildcards, and `no-cache`
        makes `name_hw` run every time.
      target_compatible_with: Further constraints on the image and both tests.
      visibility: Visibility of all four targets.
      **kwargs: Bazel's test attributes (`size`, `args`, `shard_count` and so on),
        `ignore_faults` and `expect_reboot` go to both tests. `erase`, `recover`, `always_flash`
        and `fixtures` go to `name_hw`. The rest (`srcs`, `deps` and so on) go to `zephyr_app`.
    """
    test_attributes = _take(kwargs, _TEST_ATTRIBUTES)
    hardware_attributes = _take(kwargs, _HARDWARE_ATTRIBUTES)
    kwargs.setdefault("testonly", True)
    if image != None:
        for_building = [key for key in kwargs if key != "testonly"]
        if for_building:
            fail("ztest '{}' has a finished `image`, so `{}` would have no effect".format(name, for_building[0]))
        kwargs["image"] = image

    # Any other tag on a suite would filter its members.
    manual = ["manual"] if "manual" in tags else []

    # `external` is the only tag that stops Bazel from reusing an earlier pass.
    hw_tags = _HARDWARE_TAGS + (["external"] if "no-cache" in tags else [])

    declare_image = zephyr_app if image == None else prebuilt_image
    declare_image(
        name = name + "_bin",
        tags = manual,
        target_compatible_with = target_compatible_with,
        visibility = visibility,
        **kwargs
    )
    runner_test(
        name = name + "_sim",
        image = name + "_bin",
        tags = tags,
        # Skipped on hardware only. Were it skipped on a platform with neither constraint as
        # well, Bazel would succeed having run nothing; there it fails to analyse instead.
        target_compatible_with = target_compatible_with + select({
            _HW: [_SIM],
            "//conditions:default": [],
        }),
        visibility = visibility,
        **test_attributes
    )
    runner_test(
        name = name + "_hw",
        image = name + "_bin",
        env_defaults = _BENCH_VARIABLES,
        on_board = True,
        tags = tags + [tag for tag in hw_tags if tag not in tags],
        target_compatible_with = target_compatible_with + [_HW],
        visibility = visibility,
        **(test_attributes | hardware_attributes)
    )
    native.test_suite(
        name = name,
        tags = manual,
        tests = [name + "_sim", name + "_hw"],
        visibility = visibility,
    )
