"""Asks west which Zephyr modules a workspace has."""

load(":commands.bzl", "run_or_fail")

_WEST_FAILED = """\
west could not list the projects of {topdir}, using {python}.
  Name the Python that has west with zephyr.workspace(python = ...), run `west update`, or list
  the modules with zephyr.workspace(modules = [...])."""

def _exists(rctx, path):
    rctx.watch(path)
    return path.exists

def find_topdir(rctx, base):
    """Finds the west workspace around a Zephyr.

    Args:
      rctx: The repository context.
      base: The path of Zephyr.

    Returns:
      The top directory of the workspace, or None.
    """
    directory = base
    for _ in str(base).split("/"):
        if _exists(rctx, directory.get_child(".west", "config")):
            return directory
        directory = directory.dirname or directory
    return None

def is_module(rctx, project):
    """Whether Zephyr would take the directory `project` as a module."""
    return any([
        all([_exists(rctx, project.get_child("zephyr", name)) for name in names])
        for names in [["module.yml"], ["module.yaml"], ["CMakeLists.txt", "Kconfig"]]
    ])

def _watch_revision(rctx, project):
    """Watches for `west update`, since west imports a project's manifests from its git history."""
    rctx.watch(project.get_child(".git", "refs", "heads", "manifest-rev"))

    # Where git keeps that reference elsewhere, these change with the revision.
    rctx.watch(project.get_child("west.yml"))
    submanifests = project.get_child("submanifests")
    if _exists(rctx, submanifests):
        rctx.watch_tree(submanifests)

def _watch_imports(rctx, files):
    """Watches the manifest, and the files and directories that it imports from its own checkout."""
    for name in files:
        path = rctx.path(name)
        rctx.watch(path)
        if path.is_dir:
            path.readdir(watch = "yes")

def list_modules(rctx, topdir, python):
    """Lists the modules of a west workspace, and watches what the answer depends on.

    Args:
      rctx: The repository context.
      topdir: The top directory of the workspace.
      python: An interpreter that has west.

    Returns:
      The paths of the active projects that are Zephyr modules.
    """

    def run(*arguments):
        problem = _WEST_FAILED.format(topdir = topdir, python = python)
        return run_or_fail(rctx, [python] + list(arguments), problem, working_directory = str(topdir)).splitlines()

    projects = [rctx.path(line) for line in run("-m", "west", "list", "--format={abspath}")]
    _watch_imports(rctx, run(rctx.path(Label(":manifest_files.py")), topdir))
    for project in projects:
        _watch_revision(rctx, project)
    return [project for project in projects if is_module(rctx, project)]
