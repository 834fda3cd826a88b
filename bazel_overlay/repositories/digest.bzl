"""Reduces checkouts or tools to one small file that changes whenever they do.

An image depends on that file. Were the files themselves its inputs, Bazel would lay out tens of
thousands of links for every build.
"""

load(":commands.bzl", "run_or_fail")

_GENERATED_PREFIXES = (".", "twister-out", "MODULE.bazel.lock")

def _is_source(rctx, entry):
    """Leaves out what tools write into the top of a checkout, build directories included."""
    if entry.basename.startswith(_GENERATED_PREFIXES):
        return False
    if entry.basename.startswith("bazel-"):
        return entry.realpath == entry
    if entry.basename.startswith("build") and entry.is_dir:
        marker = entry.get_child("CMakeCache.txt")
        rctx.watch(marker)
        return not marker.exists
    return True

def _digest_repository_impl(rctx):
    rctx.report_progress("Hashing Zephyr, its modules and its tools")
    question = json.decode(rctx.read(rctx.attr.question, watch = "yes"))
    roots = [rctx.path(root) for root in question.pop("roots", [])]
    entries = [
        entry
        for root in roots
        if root.is_dir
        for entry in root.readdir(watch = "yes")
        if _is_source(rctx, entry)
    ]
    for entry in entries:
        if entry.is_dir:
            rctx.watch_tree(entry)
        else:
            rctx.watch(entry)

    rctx.file("question.json", json.encode(question | {"trees": [str(entry) for entry in entries]}))
    command = [rctx.path(rctx.attr._runner), "internal-digest", "question.json"]
    answer = json.decode(run_or_fail(rctx, command, "Cannot read all of Zephyr, its modules and its tools:"))
    for file in answer["files"]:
        rctx.watch(file)
    for directory in answer["dirs"]:
        rctx.path(directory).readdir(watch = "yes")
    rctx.file("digest.txt", answer["digest"], executable = False)
    rctx.file("BUILD.bazel", 'exports_files(["digest.txt"])\n')

digest_repository = repository_rule(
    implementation = _digest_repository_impl,
    attrs = {
        "question": attr.label(doc = "JSON that names the checkouts, as `roots`, or the tools.", mandatory = True),
        "_runner": attr.label(default = "@ztest_runner_bin//:ztest-runner"),
    },
)
