"""Times the way from source to verdict on the Zephyr in $ZEPHYR_BASE, beside twister and west.

`scripts/bench` runs it. docs/performance.md has the method.
"""

import argparse
import random
import shutil
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from source_builds import (
    REPOSITORY,
    Command,
    execute,
    fail,
    find_zephyr,
    naming,
    path_without_run_id,
    planned,
    read_json,
    shuffled,
    twister,
)
from workloads import write_bazel_workspace, write_tests

# Some of Zephyr's scenarios would open the host's network.
OFFLINE = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]
EDIT_ROUNDS = 3


def row(work: str, peer: str, theirs: float, ours: float) -> None:
    print(f"| {work} | {peer} | {theirs:.3f} s | {ours:.3f} s | {theirs / ours:.2f} |", flush=True)


@dataclass(frozen=True)
class Bench:
    """One comparison. It starts with no build and no cache."""

    dir: Path
    options: argparse.Namespace

    def time(self, command: Command, name: str, may_fail: bool = False) -> float:
        variables = {
            "XDG_CACHE_HOME": str(self.dir / "cache"),
            "ZTEST_RUNNER_BIN": str(self.options.runner),
            # With these two, twister's builds get hits from each other's objects.
            "CCACHE_BASEDIR": str(self.dir),
            "CCACHE_NOHASHDIR": "1",
            # Each tool has its own, so that none gains from the one before it.
            "CCACHE_DIR": str(self.dir / f"{name}.ccache"),
        }
        seconds, code = execute(command, self.dir / f"{name}.log", variables)
        if code != 0 and not may_fail:
            fail(f"{command[0]} failed; see {self.dir / name}.log")
        return seconds

    def twister(self, command: Command, may_fail: bool = False) -> float:
        # Without run ids, its ccache gets more hits.
        command = ["env", f"PATH={path_without_run_id(self.dir)}", *command]
        return self.time(command, "twister", may_fail) if self.options.peers else float("nan")

    def run(self, *arguments: str | Path) -> float:
        return self.time([self.options.runner, "run", *arguments], "ztest-runner")

    def bazel(self, *arguments: str) -> float:
        startup = [f"--output_base={self.dir}.bazel", "--nohome_rc"]
        return self.time([REPOSITORY / "scripts/bazel", *startup, *arguments], "bazel")


def with_bazel(bench: Bench, platform: str) -> None:
    write_tests(bench.dir, 50, bench.options.seed)
    write_bazel_workspace(bench.dir)
    ours = bench.bazel("test", "//tests/...", f"--platforms=@ztest_runner//boards:{platform}")
    bench.bazel("clean", "--expunge")
    theirs = bench.twister(twister(platform, ["tests"]))
    row(f"`bazel test`, 50 tests on {platform}", "twister", theirs, ours)


def applications(bench: Bench) -> None:
    write_tests(bench.dir, 30, bench.options.seed + 1)
    ours, theirs = bench.run("tests"), bench.twister(twister("native_sim", ["tests"]))
    row("`run`, 30 applications", "twister", theirs, ours)
    row("The same again", "twister", theirs, bench.run("tests"))


def scenarios(bench: Bench) -> None:
    plan = planned("native_sim", bench.options.work / "plan")
    runnable = (it for it in plan if it.get("status") != "filtered" and it["runnable"])
    roots, names = naming(shuffled(runnable, bench.options.seed)[:30])
    command = [*OFFLINE, bench.options.runner, "run", *sorted(roots), *names, "--out=results"]
    ours = bench.time(command, "ztest-runner", may_fail=True)
    again = bench.time(command, "ztest-runner", may_fail=True)
    tests = sum(it["seconds"] for it in read_json(bench.dir / "results/record.json")["images"])
    theirs = bench.twister([*OFFLINE, *twister("native_sim", roots, *names)], may_fail=True)
    row("`run`, 30 of Zephyr's scenarios", "twister", theirs, ours)
    row(f"The same again; the tests' own times add up to {tests:.1f} s", "twister", theirs, again)


def edits(bench: Bench) -> None:
    [test] = write_tests(bench.dir, 1, bench.options.seed)
    write_bazel_workspace(bench.dir)
    west = [sys.executable, "-m", "west", "-z", bench.options.zephyr, "build", "-b", "native_sim"]

    def with_west(name: str) -> float:
        built = bench.time(
            [*west, "-d", name, test], "west" if name == "theirs" else "ztest-runner"
        )
        return built + bench.time([bench.dir / name / "zephyr/zephyr.exe"], "program")

    ways: dict[str, Callable[[], float]] = {
        "west": lambda: with_west("theirs"),
        "`run tests/`": lambda: bench.run("tests"),
        "`run build`": lambda: bench.run("build"),
        "`bazel test`": lambda: bench.bazel("test", "//tests/..."),
    }
    with_west("build")
    for first_build in ways.values():
        first_build()
    changes = {
        "src/main.c": "int added = {};\n",
        # kernel.h reads this option, so most objects have to be compiled again.
        "prj.conf": "CONFIG_MAIN_STACK_SIZE={}\n",
    }
    for name, line in changes.items():
        original = (test / name).read_text()
        times: dict[str, list[float]] = {way: [] for way in ways}
        for number in range(EDIT_ROUNDS):
            (test / name).write_text(original + line.format(2048 + 64 * number))
            for way in random.sample(list(ways), len(ways)):
                times[way].append(ways[way]())
        theirs = statistics.median(times.pop("west"))
        for way, ours in times.items():
            row(f"An edit of `{name}`, {way}", "west", theirs, statistics.median(ours))
    bench.bazel("clean", "--expunge")
    pairs = [(bench.run("build", "--no-build"), bench.run("build")) for _ in range(21)]
    without, checked = map(statistics.median, zip(*pairs, strict=True))
    row("`run build`, nothing changed", "`--no-build`", without, checked)


PARTS: dict[str, Callable[[Bench], None]] = {
    "bazel-native": lambda bench: with_bazel(bench, "native_sim"),
    "bazel-qemu": lambda bench: with_bazel(bench, "qemu_cortex_m3"),
    "applications": applications,
    "scenarios": scenarios,
    "edits": edits,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", default=list(PARTS), metavar="PART", help=", ".join(PARTS))
    add("--work", type=Path, default=REPOSITORY / "target/bench-builds")
    add("--runner", type=Path, default=REPOSITORY / "target/release/ztest-runner")
    add("--seed", type=int, default=1, help="decides the tests and the scenarios")
    add("--no-twister", dest="peers", action="store_false", help="time only our side")
    options = parser.parse_args()
    options.work, options.runner = options.work.resolve(), options.runner.resolve()
    options.zephyr = find_zephyr()
    print("| Work | Peer | Peer's time | Ours | Times sooner |\n|---|---|--:|--:|--:|")
    for part in options.parts:
        shutil.rmtree(options.work / part, ignore_errors=True)
        PARTS[part](Bench(options.work / part, options))


if __name__ == "__main__":
    main()
