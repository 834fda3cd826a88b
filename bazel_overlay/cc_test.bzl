"""The `ztest` macro, and the rules that its firmware is made with."""

load("@ztest_builder//:builder.bzl", _zephyr_app = "zephyr_app")
load("//bazel_overlay/private:library.bzl", _zephyr_cc_library = "zephyr_cc_library")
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

def ztest(name, tags = [], target_compatible_with = [], visibility = None, **kwargs):
    """Declares the image `name_bin`, the tests `name_sim` and `name_hw`, and their suite `name`.

    Args:
      name: Name of the suite.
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

    # Any other tag on a suite would filter its members.
    manual = ["manual"] if "manual" in tags else []

    # `external` is the only tag that stops Bazel from reusing an earlier pass.
    hw_tags = ["local", "exclusive"] + (["external"] if "no-cache" in tags else [])

    zephyr_app(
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
