"""Turns what a board declares about flashing into options of the runner, and runfiles."""

load(":launcher.bzl", "RUNFILES_ROOT")

FLASHING_ATTRIBUTES = {
    "chip": attr.string(doc = "probe-rs's name for the chip."),
    "files": attr.label_list(doc = "Files that the flasher reads.", allow_files = True),
    "runner": attr.string(doc = "The flasher."),
    "runner_args": attr.string_list(doc = "Its arguments; `$(rootpath)` is expanded."),
    "tools": attr.label_list(doc = "Programs that flash.", allow_files = True, cfg = "exec"),
}

def _directory_of(tool):
    files = tool[DefaultInfo].files.to_list()
    program = tool[DefaultInfo].files_to_run.executable or (files[0] if len(files) == 1 else None)
    if not program:
        fail("{} is not one program; put the program in `tools`, and the rest in `files`".format(tool.label))
    return program.short_path.rpartition("/")[0] or "."

def _expand(ctx, argument):
    anchored = argument.replace("$(rootpath ", RUNFILES_ROOT + "$(rootpath ")
    return ctx.expand_location(anchored, ctx.attr.files + ctx.attr.tools)

def flashing_options(ctx):
    """Lists the options that stand for the `FLASHING_ATTRIBUTES` of a rule."""
    return (
        (["--default-runner=" + ctx.attr.runner] if ctx.attr.runner else []) +
        ["--default-runner-arg=" + _expand(ctx, argument) for argument in ctx.attr.runner_args] +
        (["--default-chip=" + ctx.attr.chip] if ctx.attr.chip else []) +
        ["--tool-dir=" + RUNFILES_ROOT + _directory_of(tool) for tool in ctx.attr.tools]
    )

def flashing_runfiles(ctx):
    """Gathers the `files` and `tools` of a rule, with their own runfiles."""
    return ctx.runfiles(ctx.files.files + ctx.files.tools).merge_all([
        target[DefaultInfo].default_runfiles
        for target in ctx.attr.files + ctx.attr.tools
    ])
