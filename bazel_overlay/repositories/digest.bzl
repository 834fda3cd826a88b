"""Reduces Zephyr and its modules to one small file that changes whenever they do.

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
    rctx.report_progress("Hashing Zephyr and its modules")
    script = rctx.path(rctx.attr._script)
    rctx.watch(script)
    entries = [
        entry
        for root in json.decode(rctx.read(rctx.attr.roots, watch = "yes"))
        for entry in rctx.path(root).readdir(watch = "yes")
        if _is_source(rctx, entry)
    ]
    for entry in entries:
        if entry.is_dir:
            rctx.watch_tree(entry)
        else:
            rctx.watch(entry)

    digest = run_or_fail(rctx, ["bash", script] + entries, "Cannot read all of Zephyr and its modules:")
    rctx.file("digest.txt", digest, executable = False)
    rctx.file("BUILD.bazel", 'exports_files(["digest.txt"])\n')

digest_repository = repository_rule(
    implementation = _digest_repository_impl,
    attrs = {
        "roots": attr.label(doc = "A JSON list of the directories to hash.", mandatory = True),
        "_script": attr.label(default = ":digest.sh"),
    },
)
