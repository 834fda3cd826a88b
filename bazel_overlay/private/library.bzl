"""Collects sources and their flags. They are compiled later, with each image's configuration."""

ZephyrSourcesInfo = provider(
    "The sources of a target and of all that it depends on.",
    fields = {
        "defines": "Depset of the macros that dependents are compiled with.",
        "files": "Depset of every source and header.",
        "includes": "Depset of the include directories, relative to the execution root.",
        "units": "Depset of struct(label, srcs, includes, defines, copts), one per target.",
    },
)

_COMPILED_EXTENSIONS = ["S", "c", "c++", "cc", "cpp", "cxx", "s"]
_BINARY_EXTENSIONS = ["a", "lo", "o", "so"]

SOURCE_ATTRIBUTES = {
    "copts": attr.string_list(doc = "Compiler arguments for this target's own sources, one per item."),
    "defines": attr.string_list(doc = "Macros for this target and its dependents."),
    "deps": attr.label_list(
        doc = "`zephyr_cc_library` targets, and filegroups, whose files count as `srcs`.",
        allow_files = True,
    ),
    "includes": attr.string_list(
        doc = "Include directories, relative to the package, for this target and its dependents.",
    ),
    "srcs": attr.label_list(doc = "C, C++ and assembly files, and what they include.", allow_files = True),
}

def join_path(*parts):
    """Joins the parts that are not empty."""
    return "/".join([part for part in parts if part]) or "."

def _own_includes(ctx, files):
    roots = [""] + ([ctx.bin_dir.path] if any([not file.is_source for file in files]) else [])
    for include in ctx.attr.includes:
        if include.startswith("/"):
            fail("`includes` must be relative to the package: " + include)
    directories = [join_path(ctx.label.package, include) for include in ctx.attr.includes] + [""]
    return [
        join_path(root, ctx.label.workspace_root, directory)
        for directory in directories
        for root in roots
    ]

def collect_sources(ctx, hdrs = []):
    """Gathers the `SOURCE_ATTRIBUTES` of a rule.

    Args:
      ctx: The rule's context.
      hdrs: Files that are never compiled by themselves.

    Returns:
      A `ZephyrSourcesInfo`.
    """
    libraries = [dep[ZephyrSourcesInfo] for dep in ctx.attr.deps if ZephyrSourcesInfo in dep]
    srcs = depset(ctx.files.srcs, transitive = [
        dep[DefaultInfo].files
        for dep in ctx.attr.deps
        if ZephyrSourcesInfo not in dep
    ]).to_list()
    for file in srcs:
        if file.is_directory or file.extension in _BINARY_EXTENSIONS:
            fail("{} is not a source file; depend on a zephyr_cc_library or a filegroup of sources".format(
                file.short_path,
            ))

    includes = depset(
        _own_includes(ctx, srcs + hdrs),
        transitive = [library.includes for library in libraries],
        order = "preorder",
    )
    defines = depset(ctx.attr.defines, transitive = [library.defines for library in libraries])
    unit = struct(
        label = ctx.label,
        srcs = tuple([file for file in srcs if file.extension in _COMPILED_EXTENSIONS]),
        includes = includes,
        defines = defines,
        copts = tuple(ctx.attr.copts),
    )
    return ZephyrSourcesInfo(
        defines = defines,
        files = depset(srcs + hdrs, transitive = [library.files for library in libraries]),
        includes = includes,
        units = depset([unit] if unit.srcs else [], transitive = [library.units for library in libraries]),
    )

def _zephyr_cc_library_impl(ctx):
    sources = collect_sources(ctx, ctx.files.hdrs)
    return [sources, DefaultInfo(files = sources.files)]

zephyr_cc_library = rule(
    doc = "Sources that are compiled into every image that depends on them.",
    implementation = _zephyr_cc_library_impl,
    attrs = SOURCE_ATTRIBUTES | {
        "hdrs": attr.label_list(doc = "Headers for this library and its dependents.", allow_files = True),
    },
)
