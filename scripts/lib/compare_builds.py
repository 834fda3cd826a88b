"""`scripts/conformance --builds`: compares our builds from source with twister's clean ones."""

import shutil
from collections import Counter
from pathlib import Path

from source_builds import (
    Json,
    build_dirs,
    execute,
    fail,
    image_difference,
    images_in,
    key_of,
    loadable_bytes,
    naming,
    path_without_run_id,
    planned,
    read_json,
    shuffled,
    twister,
)

WORD_FOR = {"not run": "built", "passed": "built", "filtered": "left out", "error": "failed"}


def statuses(out: Path, log: Path) -> dict[str, str]:
    if not (out / "twister.json").exists():
        fail(f"{out} has no twister.json; see {log}")
    entries = read_json(out / "twister.json")["testsuites"]
    return {key_of(it): WORD_FOR.get(it["status"], it["status"]) for it in entries}


def sample_of(platform: str, size: int, seed: int, work: Path) -> list[Json]:
    """`size` scenarios that twister plans to build, and a quarter as many that it does not."""
    scenarios = shuffled(planned(platform, work), seed)
    left_out = [it for it in scenarios if it.get("status") == "filtered"]
    return [it for it in scenarios if it not in left_out][:size] + left_out[: size // 4]


def build_with_twister(platform: str, sample: list[Json], work: Path) -> None:
    """Does nothing if that sample has been built."""
    roots, names = naming(sample)
    done = work / "sample.txt"
    if done.exists() and done.read_text() == " ".join(names):
        return
    variables = {"PATH": path_without_run_id(work), "CCACHE_DISABLE": "1"}
    command = twister(platform, roots, "--build-only", "--report-filtered", "--verbose", *names)
    execute(command, work / "twister.log", variables)
    done.write_text(" ".join(names))


def names_its_directory(build: Path) -> bool:
    """Such an image differs between any two builds."""
    sections = (it for image in images_in(build) for it in loadable_bytes(image).values())
    return any(bytes(build) in section for section in sections)


def compare(platform: str, sample: list[Json], runner: Path, work: Path) -> Counter[str]:
    """Prints each scenario that differs. All platforms share one cache, which starts empty."""
    roots, names = naming(sample)
    cache = f"--build-cache={work.parent / 'cache'}"
    options = [f"--platform={platform}", "--out=ours", cache, *names]
    variables = {"PATH": path_without_run_id(work.parent)}
    execute([runner, "build", *sorted(roots), *options], work / "ztest-runner.log", variables)
    theirs = statuses(work / "twister-out", work / "twister.log")
    ours = statuses(work / "ours", work / "ztest-runner.log")
    our_dirs, their_dirs = build_dirs(work / "ours"), build_dirs(work / "twister-out")
    outcomes: Counter[str] = Counter()
    for key in sorted(theirs.keys() | ours.keys()):
        name, status = key.split()[1], theirs.get(key)
        difference = None
        if status != ours.get(key):
            difference = f"twister {status}, ours {ours.get(key)}"
        elif status == "built" and names_its_directory(their_dirs[name]):
            status = "not comparable, but built"
        elif status == "built":
            difference = image_difference(our_dirs[name], their_dirs[name])
        if difference:
            print(f"DIFFERS  {key}: {difference}")
        outcomes["differ" if difference else f"{status} by both"] += 1
    return outcomes


def check_builds(sizes: dict[str, int], seed: int, runner: Path | None, work: Path) -> int:
    """Without a `runner`, only twister builds."""
    shutil.rmtree(work / "cache", ignore_errors=True)
    has_difference = False
    for platform, size in sizes.items():
        own = work / platform.replace("/", "_")
        sample = sample_of(platform, size, seed, own)
        build_with_twister(platform, sample, own)
        if runner:
            outcomes = compare(platform, sample, runner, own)
            print(f"{platform}:", ", ".join(f"{n} {word}" for word, n in sorted(outcomes.items())))
            has_difference |= "differ" in outcomes
    return int(has_difference)
