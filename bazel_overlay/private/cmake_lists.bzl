"""Writes the CMakeLists.txt of an image."""

_UNIT = """\
# {label}
set(bazel_sources {srcs})
target_sources(app PRIVATE ${{bazel_sources}})
set_property(SOURCE ${{bazel_sources}} PROPERTY INCLUDE_DIRECTORIES {includes})
set_property(SOURCE ${{bazel_sources}} PROPERTY COMPILE_OPTIONS "${{bazel_file_map}}" {options})
"""

def _escape(text):
    for special in ["\\", "\"", "$", ";"]:
        text = text.replace(special, "\\" + special)
    return text

def _words(words):
    return " ".join(['"{}"'.format(_escape(word)) for word in words])

def _paths(paths):
    return " ".join(['"${{BAZEL_ROOT}}/{}"'.format(_escape(path)) for path in paths])

def _files(files):
    return _paths([file.path for file in files])

def _unit(unit):
    return _UNIT.format(
        label = unit.label,
        srcs = _files(unit.srcs),
        includes = _paths(unit.includes.to_list()),
        options = _words(["-D" + define for define in unit.defines.to_list()] + list(unit.copts)),
    )

def _check_each_source_has_one_owner(units):
    owners = {}
    for unit in units:
        for file in unit.srcs:
            if owners.setdefault(file, unit.label) != unit.label:
                fail("{} is a source of both {} and {}; keep it in one, and depend on that".format(
                    file.short_path,
                    owners[file],
                    unit.label,
                ))

def write_cmake_lists(ctx, units):
    """Writes the CMakeLists.txt of a `zephyr_app`.

    Args:
      ctx: The rule's context.
      units: What to compile: a list of `ZephyrSourcesInfo.units`.

    Returns:
      The file.
    """
    _check_each_source_has_one_owner(units)
    cmake_lists = ctx.actions.declare_file(ctx.label.name + ".CMakeLists.txt")
    ctx.actions.expand_template(
        template = ctx.file._cmake_lists_template,
        output = cmake_lists,
        substitutions = {
            "@EXTRA_CONF@": _files(ctx.files.extra_conf),
            "@INCLUDES@": "\n".join(["include({})".format(_files([file])) for file in ctx.files.cmake_files]),
            "@OVERLAYS@": _files(ctx.files.overlays),
            "@SOURCES@": "\n".join([_unit(unit) for unit in units]),
        },
    )
    return cmake_lists
