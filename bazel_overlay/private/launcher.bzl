"""Writes the script that starts `ztest-runner run`, under Bazel or by hand."""

# Stands for the directory that `$(rootpath)` values are relative to, until the script runs.
RUNFILES_ROOT = "@RUNFILES_ROOT@"

ImageOptionsInfo = provider(
    "What the runner has to be told about an image.",
    fields = {"options": "Options of `ztest-runner run`, which may hold `RUNFILES_ROOT`."},
)

def launcher_attributes(cfg):
    return {
        "_board": attr.label(default = ":target_board"),
        "_launcher": attr.label(default = ":launcher.sh.tpl", allow_single_file = True),
        "_runner": attr.label(default = "@ztest_runner_bin//:ztest-runner", allow_single_file = True, cfg = cfg),
    }

def _shell_word(text):
    quoted = "'" + text.replace("'", "'\\''") + "'"
    return quoted.replace(RUNFILES_ROOT, "'\"$runfiles\"'").removeprefix("''")

def write_launcher(ctx, name, image, board, options, prelude = ""):
    """Writes a script that runs an image, in a rule with `launcher_attributes`.

    Args:
      ctx: The rule's context.
      name: Name of the script.
      image: The file or directory to run.
      board: The `ZephyrBoardInfo`.
      options: Options of `ztest-runner run`, which may hold `RUNFILES_ROOT`.
      prelude: Shell code that comes first.

    Returns:
      The script, and its runfiles.
    """
    command = [RUNFILES_ROOT + ctx.file._runner.short_path, "run", RUNFILES_ROOT + image.short_path]
    launcher = ctx.actions.declare_file(name)
    ctx.actions.expand_template(
        template = ctx.file._launcher,
        output = launcher,
        substitutions = {
            "@WORKSPACE@": ctx.workspace_name,
            "@PRELUDE@": prelude,
            "@COMMAND@": " ".join([_shell_word(word) for word in command + board.flashing_options + options]),
        },
        is_executable = True,
    )
    return launcher, ctx.runfiles([ctx.file._runner, image]).merge(board.flashing_runfiles)

def write_watcher(ctx, image, board):
    """Writes what `bazel run` starts for an image: it shows the console until a verdict or Ctrl-C."""
    return write_launcher(
        ctx,
        ctx.label.name + ".run",
        image,
        board,
        ["--verbose", "--timeout=365d"],
        # Paths after `--` are meant from where Bazel was called.
        prelude = '[ -z "$runfiles" ] || cd "${BUILD_WORKING_DIRECTORY:-.}"',
    )
