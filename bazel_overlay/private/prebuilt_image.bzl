"""An image that something else has built."""

load("//bazel_overlay:providers.bzl", "ZtestImageInfo")
load(":board.bzl", "ZephyrBoardInfo")
load(":launcher.bzl", "launcher_attributes", "write_watcher")

# What marks the top of a sysbuild, or of a plain build directory.
_SIGNS = ["/domains.yaml", "/zephyr/.config"]

_COPY = """
set -eu
while IFS= read -r file; do
  copy=$2/${file#"$1"/}
  mkdir -p "${copy%/*}"
  cp -L "$file" "$copy"
done < "$3"
"""

def _build_directory(ctx, files):
    """Gathers loose files, so that the runner sees those and no others."""
    tops = [file.path.removesuffix(sign) for file in files for sign in _SIGNS if file.path.endswith(sign)]
    top = min(tops, key = len) if tops else None
    if not top or not all([file.path.startswith(top + "/") for file in files]):
        fail("`image` of {} has {} files, which are not one build directory with a domains.yaml or a zephyr/.config".format(
            ctx.label,
            len(files),
        ))
    directory = ctx.actions.declare_directory(ctx.label.name + ".build")
    names = ctx.actions.declare_file(ctx.label.name + ".files")
    ctx.actions.write(names, "".join([file.path + "\n" for file in files]))
    ctx.actions.run_shell(
        command = _COPY,
        arguments = [top, directory.path, names.path],
        inputs = files + [names],
        outputs = [directory],
        mnemonic = "ZtestGatherBuild",
    )
    return directory

def _prebuilt_image_impl(ctx):
    source, files = ctx.attr.image, ctx.files.image
    if ZtestImageInfo in source:
        image = source[ZtestImageInfo].image
    else:
        image = files[0] if len(files) == 1 else _build_directory(ctx, files)
    watcher, runfiles = write_watcher(ctx, image, ctx.attr._board[ZephyrBoardInfo])
    return [
        DefaultInfo(executable = watcher, files = depset([image]), runfiles = runfiles.merge(source[DefaultInfo].default_runfiles)),
        ZtestImageInfo(image = image),
    ]

prebuilt_image = rule(
    implementation = _prebuilt_image_impl,
    attrs = launcher_attributes("exec") | {
        "image": attr.label(doc = "A file, or the rule that makes the image.", allow_files = True, mandatory = True),
    },
    executable = True,
)
