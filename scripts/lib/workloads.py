"""Writes tests for the benchmarks of builds. twister, Bazel and `run` can each take them."""

import random
from pathlib import Path

from source_builds import REPOSITORY

CMAKE_LISTS = """cmake_minimum_required(VERSION 3.20.0)
find_package(Zephyr REQUIRED HINTS $ENV{{ZEPHYR_BASE}})
project({name})
file(GLOB sources src/*.c)
target_sources(app PRIVATE ${{sources}})
"""

BUILD = """load("@ztest_runner//bazel_overlay:cc_test.bzl", "ztest")

ztest(name = "test", srcs = glob(["src/*.c"]))
"""

CASE = """
ZTEST({suite}, test_{number})
{{
	struct k_sem sem;

	k_sem_init(&sem, {count}, {count} + 1);
	k_sem_give(&sem);
	zassert_equal(k_sem_count_get(&sem), {count} + 1);
}}
"""

# Zephyr's SDK has picolibc ready-made. Without the SDK, each of twister's builds would compile it.
PRJ_CONF = "CONFIG_ZTEST=y\nCONFIG_MINIMAL_LIBC=y\n"


def write_tests(root: Path, count: int, seed: int) -> list[Path]:
    """Applications with one configuration. A fifth have two sources, and the others one."""
    draw = random.Random(seed)
    tests = [root / f"tests/test_{number}" for number in range(count)]
    for test in tests:
        (test / "src").mkdir(parents=True)
        (test / "CMakeLists.txt").write_text(CMAKE_LISTS.format(name=test.name))
        (test / "BUILD.bazel").write_text(BUILD)
        (test / "prj.conf").write_text(PRJ_CONF)
        (test / "testcase.yaml").write_text(f"tests:\n  bench.{test.name}: {{}}\n")
        for name in ["main", "more"][: 1 + (draw.random() < 0.2)]:
            suite = f"{test.name}_{name}"
            text = (
                f"#include <zephyr/ztest.h>\nZTEST_SUITE({suite}, NULL, NULL, NULL, NULL, NULL);\n"
            )
            for number in range(draw.randint(1, 8)):
                text += CASE.format(suite=suite, number=number, count=draw.randint(0, 999))
            (test / f"src/{name}.c").write_text(text)
    return tests


def write_bazel_workspace(root: Path) -> None:
    (root / "MODULE.bazel").write_text(
        'bazel_dep(name = "ztest_runner")\n'
        f'local_path_override(module_name = "ztest_runner", path = "{REPOSITORY}")\n'
    )
    offline = (REPOSITORY / "testing/offline_bazel/offline.bazelrc").read_text()
    (root / ".bazelrc").write_text(offline.replace("%workspace%", str(REPOSITORY)))
    (root / ".bazelversion").write_text((REPOSITORY / ".bazelversion").read_text())
