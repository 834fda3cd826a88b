"""What the scripts that compare our builds with twister's have in common."""

import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

Json = dict[str, Any]
Command = Sequence[str | Path]

REPOSITORY = Path(__file__).resolve().parents[2]

CMAKE_WITHOUT_RUN_ID = """#!/bin/sh
for word; do
  shift
  case $word in -DTC_RUNID=*) ;; *) set -- "$@" "$word" ;; esac
done
exec {cmake} "$@"
"""


def fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def read_json(path: Path) -> Json:
    content: Json = json.loads(path.read_text())
    return content


def key_of(scenario: Json) -> str:
    """Older versions of twister put the test's path before the scenario's name."""
    return f"{scenario['platform']} {Path(scenario['name']).name}"


def find_zephyr() -> Path:
    zephyr = Path(os.environ.get("ZEPHYR_BASE", "")).resolve()
    if "ZEPHYR_BASE" not in os.environ or not (zephyr / "scripts/twister").exists():
        fail("ZEPHYR_BASE has to name a Zephyr tree, with scripts/twister in it")
    return zephyr


def execute(command: Command, log: Path, variables: Mapping[str, str] = {}) -> tuple[float, int]:
    """Runs a command in the directory of its log. Returns its seconds and its exit code."""
    log.parent.mkdir(parents=True, exist_ok=True)
    environment = {**os.environ, **variables}
    with log.open("w") as output:
        started = time.monotonic()
        ended = subprocess.run(
            command, cwd=log.parent, env=environment, stdout=output, stderr=output, check=False
        )
        return time.monotonic() - started, ended.returncode


def twister(platform: str, roots: Iterable[str | Path], *arguments: str | Path) -> Command:
    command: list[str | Path] = [sys.executable, find_zephyr() / "scripts/twister"]
    command += [f"--platform={platform}"]
    # Left to itself, it starts two builds for each core when it does not run them.
    command += [f"--jobs={len(os.sched_getaffinity(0))}", "--clobber-output", *arguments]
    return command + [f"--testsuite-root={root}" for root in sorted(roots)]


def path_without_run_id(work: Path) -> str:
    """A PATH under which CMake gets no run id, which would make any two images differ."""
    wrapper = work / "bin/cmake"
    wrapper.parent.mkdir(parents=True, exist_ok=True)
    cmake = shutil.which("cmake") or fail("cmake is not on PATH")
    wrapper.write_text(CMAKE_WITHOUT_RUN_ID.format(cmake=shlex.quote(cmake)))
    wrapper.chmod(0o755)
    return f"{wrapper.parent}:{os.environ['PATH']}"


def planned(platform: str, work: Path) -> list[Json]:
    """All scenarios of Zephyr on a platform. Those that twister leaves out are `filtered`."""
    plan = work / "plan-out/testplan.json"
    if not plan.exists():
        roots = [find_zephyr() / "tests", find_zephyr() / "samples"]
        arguments = ["--outdir=plan-out", "--dry-run", "--report-filtered"]
        execute(twister(platform, roots, *arguments), work / "plan.log")
    if not plan.exists():
        fail(f"twister made no plan; see {work / 'plan.log'}")
    scenarios: list[Json] = read_json(plan)["testsuites"]
    return scenarios


def shuffled(scenarios: Iterable[Json], seed: int) -> list[Json]:
    """In an order that depends on the seed and the names alone."""
    return sorted(scenarios, key=lambda it: random.Random(f"{seed} {key_of(it)}").random())


def naming(scenarios: Sequence[Json]) -> tuple[set[Path], list[str]]:
    """The directories and the options that choose these scenarios, for both tools."""
    roots = {find_zephyr() / scenario["path"] for scenario in scenarios}
    return roots, [f"--scenario={Path(scenario['name']).name}" for scenario in scenarios]


def build_dirs(out: Path) -> dict[str, Path]:
    """Each build of a twister-out for one platform, by its scenario."""
    logs = out.glob("*/**/build.log")
    return {log.parent.name: log.parent for log in logs}


def loadable_bytes(image: Path) -> dict[str, bytes]:
    """The sections that are loaded, but for the build id, which hashes the debug information."""
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile

    with image.open("rb") as file:
        return {
            f"{section.name} at {section['sh_addr']:#x}": section.data()
            for section in ELFFile(file).iter_sections()
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.name != ".note.gnu.build-id"
        }


def images_in(build: Path) -> list[Path]:
    """A sysbuild has several. native_sim's .elf file is only a part of its program."""
    found = []
    for directory in [build / "zephyr", *sorted(build.glob("*/zephyr"))]:
        names = [directory / "zephyr.exe", directory / "zephyr.elf"]
        found += [path for path in names if path.exists()][:1]
    return found + list(build.glob("testbinary"))


def image_difference(ours: Path, clean: Path) -> str | None:
    """Compares the images in two build directories."""
    names = [[path.relative_to(it) for path in images_in(it)] for it in (ours, clean)]
    if names[0] != names[1] or not names[0]:
        return f"the images are {names[0]}, and should be {names[1]}"
    for name in names[0]:
        one, other = loadable_bytes(ours / name), loadable_bytes(clean / name)
        if differing := [it for it in one.keys() | other.keys() if one.get(it) != other.get(it)]:
            return f"{name} differs in {min(differing)}"
    return None
