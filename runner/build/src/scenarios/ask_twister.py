"""Asks the twister of a Zephyr tree what it would build, and how. It builds nothing.

platforms OUT                           writes the platforms to OUT, as a pickle
plan OUT PLATFORMS REQUEST              writes the instances of REQUEST's applications, as JSON
filter BUILD PLATFORM ARCH EXPRESSION   prints whether a configured build passes a filter
"""

import json
import logging
import os
import pickle
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

SCRIPTS = Path(os.environ["ZEPHYR_BASE"], "scripts")
LIBRARIES = ["pylib/twister", "pylib/build_helpers", "dts/python-devicetree/src", "."]
sys.path[:0] = [str(SCRIPTS / name) for name in LIBRARIES]

# The runner gives its own values for these, or needs none.
DROPPED = ("-B", "-DTC_RUNID=", "-DPython3_EXECUTABLE=", "-DQEMU_PIPE=")
PLATFORM_LISTS = ["platforms", "platform_names", "default_platforms"]


class Command(Exception):
    """Carries out the command that twister was about to run."""


class Jobserver:
    def popen(self, command: list[str], **_: object) -> None:
        raise Command(command)


def cmake_arguments(instance: Any, env: Any, stages: list[str]) -> list[str]:
    from twisterlib.runner import ProjectBuilder

    try:
        ProjectBuilder(instance, env, Jobserver()).cmake(filter_stages=stages)
    except Command as command:
        words: list[str] = command.args[0][1:]
        kept = [word for word in words if not word.startswith(DROPPED)]
        return [word.replace(instance.build_dir, "@BUILD@") for word in kept]
    raise RuntimeError("twister did not start CMake")


def describe(instance: Any, env: Any) -> dict[str, object]:
    import expr_parser
    from twisterlib.runner import TwisterRunner

    suite, platform = instance.testsuite, instance.platform
    described = {
        "name": suite.id,
        "platform": platform.name,
        "application": suite.source_dir,
    }
    status = str(getattr(instance.status, "value", instance.status))
    if status != "None":
        kind = "Error" if status == "error" else "LeftOut"
        return described | {"plan": {kind: instance.reason}}

    instance.setup_handler(env)
    stages = []
    if suite.filter:
        stages = TwisterRunner.get_cmake_filter_stages(suite.filter, expr_parser.reserved.keys())
    extra = Path(instance.build_dir, "twister", "testsuite_extra.conf")
    has_stages = stages and "full" not in stages
    recipe = {
        "arguments": cmake_arguments(instance, env, []),
        "extra_conf": extra.read_text(encoding="utf-8") if extra.exists() else None,
        "filter": suite.filter if suite.filter and platform.name != "unit_testing" else None,
        "filter_arguments": cmake_arguments(instance, env, stages) if has_stages else None,
        "arch": platform.arch,
        "is_board": platform.type == "mcu",
        "must_fit": platform.name in suite.integration_platforms,
    }
    return described | {"plan": {"Build": recipe}}


def new_plan(arguments: list[str], roots: list[str]) -> Any:
    from twisterlib import environment, testplan
    from twisterlib.hardwaremap import HardwareMap

    errors = logging.StreamHandler()
    errors.setLevel(logging.ERROR)
    errors.addFilter(lambda record: "call stack dump" not in record.getMessage())
    logging.basicConfig(handlers=[errors], format="error: %(message)s")
    arguments = [f"--outdir={os.environ['TMPDIR']}/out", "--ninja", *arguments]
    options = environment.parse_arguments(environment.add_parse_arguments(), arguments)
    options.testsuite_root = roots
    env = environment.TwisterEnv(options)
    env.hwm = HardwareMap(env)
    return testplan.TestPlan(env)


def platforms(out: str) -> None:
    """Reading them takes seconds, and does not depend on the tests."""
    test_plan = new_plan([], [])
    add_configurations = test_plan.add_configurations

    def add_and_exit() -> None:
        add_configurations()
        found = {name: getattr(test_plan, name) for name in PLATFORM_LISTS}
        Path(out).write_bytes(pickle.dumps(found))
        sys.exit()

    test_plan.add_configurations = add_and_exit
    test_plan.discover()


def plan(out: str, known_platforms: str, request: str) -> None:
    from twisterlib import testplan
    from twisterlib.error import TwisterException

    asked = json.loads(Path(request).read_text(encoding="utf-8"))
    test_plan = new_plan(asked["options"], list(asked["applications"]))
    env = test_plan.env
    env.get_toolchain()
    known = pickle.loads(Path(known_platforms).read_bytes())
    test_plan.add_configurations = lambda: vars(test_plan).update(known)
    add_testsuites = test_plan.add_testsuites

    def walk(root: str, **_: object) -> Iterator[tuple[str, list[str], list[str]]]:
        names = asked["applications"][root]
        test_plan.TESTSUITE_FILENAME = "testcase.yaml"
        yield root, [], [name for name in names if name != "tests.yaml"]
        if "tests.yaml" in names:
            # Before Zephyr 4.4, twister does not know this name.
            test_plan.TESTSUITE_FILENAME = "tests.yaml"
            yield root, [], ["tests.yaml"]

    def add_given_testsuites(*given: object, **named: object) -> object:
        # Neither a new file nor an edited source should make the plan out of date.
        with patch("os.walk", walk), patch.object(testplan, "scan_testsuite_path") as scan:
            scan.return_value = ([], [])
            return add_testsuites(*given, **named)

    test_plan.add_testsuites = add_given_testsuites
    try:
        test_plan.discover()
        test_plan.load()
    except TwisterException as error:
        sys.exit(f"error: {error}")
    instances = [describe(instance, env) for instance in test_plan.instances.values()]
    Path(out).write_text(json.dumps(instances), encoding="utf-8")


def passes_filter(build: Path, platform: str, arch: str, expression: str) -> bool:
    import expr_parser
    from twisterlib.cmakecache import CMakeCache

    if (build / "domains.yaml").exists():
        from domains import Domains

        build = Path(Domains.from_file(build / "domains.yaml").get_default_domain().build_dir)
    values: dict[str, object] = {"ARCH": arch, "PLATFORM": platform, **os.environ}
    config, cache, devicetree = (
        build / name for name in ["zephyr/.config", "CMakeCache.txt", "zephyr/edt.pickle"]
    )
    if config.exists():
        options = re.findall(r'^(CONFIG_\w+)="?([^"\n]*)"?$', config.read_text(), re.MULTILINE)
        values.update((name, value.strip()) for name, value in options)
    if cache.exists():
        values.update((entry.name, entry.value) for entry in CMakeCache.from_file(cache))
    edt = pickle.loads(devicetree.read_bytes()) if devicetree.exists() else None
    return bool(expr_parser.parse(expression, values, edt))


if sys.argv[1] == "platforms":
    platforms(sys.argv[2])
elif sys.argv[1] == "plan":
    plan(*sys.argv[2:])
else:
    print(passes_filter(Path(sys.argv[2]), *sys.argv[3:]))
