"""Edits an application, its module and its compiler, and checks each image by a clean build."""

import os
import random
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from source_builds import Command, execute, fail, image_difference

FILES = {
    "app/testcase.yaml": "tests:\n  series.app: {}\n",
    "app/CMakeLists.txt": """cmake_minimum_required(VERSION 3.20.0)
list(APPEND EXTRA_ZEPHYR_MODULES ${CMAKE_CURRENT_SOURCE_DIR}/../module)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(series)
file(GLOB sources src/*.c)
target_sources(app PRIVATE ${sources})
zephyr_include_directories(everywhere)
""",
    "app/everywhere/README": "",
    "module/zephyr/module.yml": "name: series\n",
    "module/zephyr/CMakeLists.txt": "zephyr_library()\nzephyr_library_sources(../module.c)\n",
}

MAIN = """#include <zephyr/ztest.h>
#include "own.h"
#define WANTS(name) IS_ENABLED(CONFIG_##name##_LIBRARY)
int from_module(void);
ZTEST_SUITE(series, NULL, NULL, NULL, NULL, NULL);
ZTEST(series, test_print)
{
	printk("%d %d %d %d %d %d\\n", NUMBER, OWN, COMPILER, WANTS(JSON), from_module(),
		DT_PROP(DT_PATH(zephyr_user), value));
}
"""

# Each gives a file and its new text, in which NUMBER is replaced. None removes the file.
Edit = Callable[[Path], tuple[str, str | None]]


def write(name: str, text: str) -> Edit:
    return lambda _: (name, text)


def toggle(name: str, text: str) -> Edit:
    return lambda root: (name, None if (root / name).exists() else text)


def edits(compiler: str) -> dict[str, Edit]:
    return {
        "a source": write("app/src/main.c", MAIN),
        "a header": write("app/src/own.h", "#define OWN NUMBER\n"),
        "a source that a pattern finds": toggle(
            "app/src/more.c",
            "#include <zephyr/ztest.h>\nZTEST(series, test_NUMBER) {}\n",
        ),
        "a header that hides one of Zephyr's": toggle(
            "app/everywhere/stdarg.h",
            "#include_next <stdarg.h>\n"
            "#undef CONFIG_MAIN_STACK_SIZE\n#define CONFIG_MAIN_STACK_SIZE (4096 + NUMBER * 64)\n",
        ),
        "an option of the kernel": write(
            "app/prj.conf", "CONFIG_ZTEST=y\nCONFIG_SYS_CLOCK_TICKS_PER_SEC=NUMBER00\n"
        ),
        "an option whose name is pasted": toggle(
            "app/boards/native_sim.conf", "CONFIG_JSON_LIBRARY=y\n"
        ),
        "an overlay": write("app/app.overlay", "/ { zephyr,user { value = <NUMBER>; }; };\n"),
        "a module's source": write(
            "module/module.c", "int from_module(void) { return CONFIG_SERIES + NUMBER; }\n"
        ),
        "a module's Kconfig": write("module/zephyr/Kconfig", "config SERIES\n\tdef_int NUMBER\n"),
        "the compiler": write("bin/gcc", f'#!/bin/sh\nexec {compiler} -DCOMPILER=NUMBER "$@"\n'),
    }


def apply(edit: Edit, root: Path, number: int) -> None:
    name, text = edit(root)
    path = root / name
    if text is None:
        path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text.replace("NUMBER", str(number)))
    path.chmod(0o755)


def check_series(runner: Path, seed: int, root: Path) -> bool:
    """Returns whether every image was a clean build's."""
    shutil.rmtree(root, ignore_errors=True)
    all_edits = edits(shutil.which("gcc") or fail("gcc is not on PATH"))
    for edit in [*map(write, FILES, FILES.values()), *all_edits.values()]:
        apply(edit, root, 1)
    variables = {
        "PATH": f"{root / 'bin'}:{os.environ['PATH']}",
        "ZEPHYR_TOOLCHAIN_VARIANT": "host",
        "CCACHE_DISABLE": "1",
    }
    cmake = ["cmake", "-GNinja", "-Sapp", "-Bclean", "-DBOARD=native_sim"]
    cmake += [f"-DPython3_EXECUTABLE={sys.executable}", "-DCONFIG_COMPILER_WARNINGS_AS_ERRORS=y"]
    ours: Command = [runner, "build", "app", "--out=ours", "--build-cache=cache"]
    image, earlier = root / "ours/native_sim_native/build_1/series.app", root / "earlier"
    is_right = True
    for number, name in enumerate(
        ["", *random.Random(seed).sample(list(all_edits), len(all_edits))]
    ):
        if name:
            apply(all_edits[name], root, number + 1)
        commands: list[Command] = [ours, cmake, ["ninja", "-C", "clean"]]
        for command in commands[: 3 if name else 1]:
            if execute(command, root / "build.log", variables)[1] != 0:
                fail(f"{command[0]} failed; see {root / 'build.log'}")
        if name:
            difference = image_difference(image, root / "clean")
            if not image_difference(image, earlier):
                difference = difference or "the edit has changed nothing"
            print(
                f"After an edit of {name}:", f"DIFFERS: {difference}" if difference else "the same"
            )
            is_right &= not difference
            shutil.rmtree(root / "clean")
        shutil.copytree(image, earlier, dirs_exist_ok=True)
    return is_right
