"""Finds the tools of a Zephyr build in the caller's environment, which actions do not inherit."""

load(":commands.bzl", "run_or_fail")

_REQUIRED_TOOLS = ["cmake", "ninja"]
_QEMU_SYSTEMS = ["aarch64", "arm", "i386", "riscv32", "riscv64", "x86_64", "xtensa"]
_OPTIONAL_TOOLS = [
    "arm-none-eabi-gcc",
    "clang",
    "dtc",
    "esptool",
    "esptool.py",
    "g++",
    "gcc",
    "git",
    "gperf",
    "make",
    "protoc",
] + ["qemu-system-" + system for system in _QEMU_SYSTEMS]
_SYSTEM_PATH = ["/usr/bin", "/bin"]

_INHERITED_VARIABLES = [
    "CROSS_COMPILE",
    # Zephyr finds its SDK under HOME, and Python its per-user packages.
    "HOME",
    "PYTHONPATH",
    "QEMU_BIN_PATH",
    "TOOLCHAIN_ROOT",
    "ZEPHYR_SDK_INSTALL_DIR",
    "ZEPHYR_TOOLCHAIN_VARIANT",
    "ZTEST_BUILD_CACHE",
    "ZTEST_BUILD_CACHE_SIZE",
]

# Zephyr looks for its SDK in these, where `~` is HOME.
_SDK_PARENTS = ["/usr", "/usr/local", "/opt", "~", "~/.local", "~/.local/opt", "~/bin"]

def find_python(rctx, named, topdir):
    """Finds the Python for Zephyr's scripts.

    Args:
      rctx: The repository context.
      named: The interpreter that MODULE.bazel names, or None.
      topdir: The top directory of the west workspace, or None.

    Returns:
      The interpreter's path as a string.
    """
    active = rctx.getenv("VIRTUAL_ENV")
    environments = ([rctx.path(active)] if active else []) + ([topdir.get_child(".venv")] if topdir else [])
    candidates = [environment.get_child("bin", "python3") for environment in environments]
    for candidate in candidates:
        rctx.watch(candidate)
    python = named or ([path for path in candidates if path.exists] + ["python3"])[0]

    # Looks through the shims of version managers, which need the caller's environment.
    return run_or_fail(
        rctx,
        [python, "-c", "import sys; print(sys.executable)"],
        "Cannot run {}. Name Zephyr's Python with zephyr.workspace(python = ...).".format(python),
    )

def _search_path(rctx, python):
    """Keeps only the directories of PATH that matter, so that other changes rebuild nothing."""
    for tool in _REQUIRED_TOOLS:
        if not rctx.which(tool):
            fail("\n\n{} is not on PATH, and Zephyr is built with it. Install it.\n".format(tool))
    tools = [rctx.which(tool) for tool in _REQUIRED_TOOLS + _OPTIONAL_TOOLS]
    needed = [tool.dirname for tool in tools if tool]
    directories = [str(rctx.path(python).dirname)] if python else []
    directories += [entry for entry in rctx.getenv("PATH", "").split(":") if entry and rctx.path(entry) in needed]
    return ":".join({directory: None for directory in directories + _SYSTEM_PATH})

def build_environment(rctx, python, overrides):
    """Puts together the environment of a build.

    Args:
      rctx: The repository context.
      python: The interpreter's path, or None if the build needs none.
      overrides: The variables that MODULE.bazel sets.

    Returns:
      A dict of variables.
    """
    variant = overrides.get("ZEPHYR_TOOLCHAIN_VARIANT") or rctx.getenv("ZEPHYR_TOOLCHAIN_VARIANT")
    names = _INHERITED_VARIABLES + ([variant.split("/")[-1].upper() + "_TOOLCHAIN_PATH"] if variant else [])
    inherited = {name: rctx.getenv(name) for name in names if rctx.getenv(name)}
    return inherited | {"PATH": _search_path(rctx, python)} | overrides

def tools_of_build(rctx, env, python):
    """Names the tools that an image can depend on, as the runner's `internal-digest` takes them.

    Args:
      rctx: The repository context.
      env: The environment of a build.
      python: The interpreter's path, or None.

    Returns:
      A dict.
    """
    directories = [entry for entry in env.get("PATH", "").split(":") if entry]
    programs = [
        directory + "/" + tool
        for directory in directories
        for tool in _REQUIRED_TOOLS + _OPTIONAL_TOOLS
        if not tool.startswith("qemu-")
    ]
    if env.get("CROSS_COMPILE", "").startswith("/"):
        programs.append(env["CROSS_COMPILE"] + "gcc")
    named = [value for name, value in env.items() if name.endswith("_TOOLCHAIN_PATH") or name == "ZEPHYR_SDK_INSTALL_DIR"]
    named = [directory for directory in named if directory.startswith("/")]

    # An SDK's `setup.sh` registers it with CMake, wherever it lies.
    registry = rctx.path(env.get("HOME", "") + "/.cmake/packages/Zephyr-sdk")
    rctx.watch(registry)
    for entry in registry.readdir(watch = "yes") if registry.exists else []:
        named.append(rctx.read(entry).strip().removesuffix("/cmake"))
    parents = [parent.replace("~", env.get("HOME", "")) for parent in _SDK_PARENTS if parent != "~" or "HOME" in env]
    return {"programs": programs, "python": python, "sdk_parents": parents + named, "toolchains": named}
