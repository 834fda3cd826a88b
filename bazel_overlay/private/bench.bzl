"""How a hardware test reaches its board: alone on this host, in a pool, or on a remote worker."""

load("@ztest_builder//:settings.bzl", "BOARD_POOL", "REMOTE_BOARDS")

# How the runner finds this host's bench. Bazel would drop or replace them.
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

def _tags():
    if REMOTE_BOARDS:
        # As under `local`, a pass is not shared with other machines.
        return ["no-sandbox", "no-remote-cache"]

    # In a pool the runner's locks hand out the boards, and a test that waits for its board needs no core.
    return ["local"] + (["resources:board:1", "resources:cpu:0.1"] if BOARD_POOL else ["exclusive"])

def _remote_properties(name, attributes):
    fixtures, own = attributes.get("fixtures") or [], attributes.get("exec_properties") or {}
    if type(fixtures) != "list" or type(own) != "dict":
        fail("ztest '{}': with ZTEST_REMOTE_BOARDS, `fixtures` and `exec_properties` cannot be a select()".format(name))
    filled = {key: value.replace("{fixtures}", "+".join(sorted(fixtures))) for key, value in REMOTE_BOARDS.items()}
    return {key: value for key, value in filled.items() if value} | own

def bench_attributes(name, tags, attributes):
    """Works out the attributes of a `_hw` test that depend on where the boards are.

    Args:
      name: Name of the `ztest`.
      tags: Its tags.
      attributes: The test's other attributes.

    Returns:
      Attributes of `runner_test`.
    """

    # `external` is the only tag that stops Bazel from reusing an earlier pass.
    added = _tags() + (["external"] if "no-cache" in tags else [])
    tags = tags + [tag for tag in added if tag not in tags]
    if REMOTE_BOARDS:
        return {"exec_properties": _remote_properties(name, attributes), "tags": tags}
    return {"env_defaults": _BENCH_VARIABLES, "tags": tags}
