"""Provides the runner: built with cargo, or taken from ZTEST_RUNNER_BIN."""

load(":commands.bzl", "run_or_fail")

def _prebuilt(rctx, location):
    path = rctx.path(location)
    if not location.startswith("/") or not path.exists or path.is_dir:
        fail("ZTEST_RUNNER_BIN must be the absolute path of an existing file: " + location)
    rctx.watch(path)
    return path

def _find_cargo(rctx):
    cargo = rctx.which("cargo") or rctx.path(rctx.os.environ.get("HOME", "") + "/.cargo/bin/cargo")
    if not cargo.exists:
        fail("cargo is not on PATH: install Rust, or pass --repo_env=ZTEST_RUNNER_BIN=/path/to/ztest-runner")
    return cargo

def _build_with_cargo(rctx):
    root = rctx.path(rctx.attr._manifest).dirname
    rctx.watch(root.get_child("Cargo.toml"))
    rctx.watch(root.get_child("Cargo.lock"))
    rctx.watch_tree(root.get_child("runner"))

    # Bazel empties this repository before each fetch. In the output base, cargo's work
    # survives until `bazel clean --expunge`.
    output_base = rctx.path(".").dirname.dirname
    target = rctx.os.environ.get("CARGO_TARGET_DIR") or "ztest_runner_cargo"
    target = rctx.path(target) if target.startswith("/") else output_base.get_child(target)

    rctx.report_progress("Building ztest-runner with cargo; the first build takes minutes")
    run_or_fail(
        rctx,
        [_find_cargo(rctx), "build", "--quiet", "--release", "--locked", "-p", "ztest-runner", "--target-dir", target],
        "cargo could not build ztest-runner:",
        timeout = 3600,
        working_directory = str(root),
    )
    return target.get_child("release", "ztest-runner")

def _runner_repository_impl(rctx):
    prebuilt = rctx.getenv("ZTEST_RUNNER_BIN")
    runner = _prebuilt(rctx, prebuilt) if prebuilt else _build_with_cargo(rctx)

    # A copy, because the sandbox may hide the target of a link.
    run_or_fail(rctx, ["install", "-m", "755", runner, "ztest-runner"], "Cannot copy the runner:")
    rctx.file("BUILD.bazel", 'exports_files(["ztest-runner"])\n')

runner_repository = repository_rule(
    implementation = _runner_repository_impl,
    attrs = {"_manifest": attr.label(default = "//:Cargo.toml")},
)
