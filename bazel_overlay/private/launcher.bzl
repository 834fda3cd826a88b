"""Writes the script that starts `ztest-runner run`, under Bazel or by hand."""

# Stands for the directory that `$(rootpath)` values are relative to, until the script runs.
RUNFILES_ROOT = "@RUNFILES_ROOT@"

def _shell_word(text):
    quoted = "'" + text.replace("'", "'\\''") + "'"
    return quoted.replace(RUNFILES_ROOT, "'\"$runfiles\"'").removeprefix("''")

def write_launcher(ctx, image, options):
    """Writes the executable of a `runner_test`.

    Args:
      ctx: The rule's context.
      image: The file or directory to run.
      options: Options of `ztest-runner run`, which may hold `RUNFILES_ROOT`.

    Returns:
      The script.
    """
    command = [RUNFILES_ROOT + ctx.file._runner.short_path, "run", RUNFILES_ROOT + image.short_path] + options
    launcher = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.expand_template(
        template = ctx.file._launcher,
        output = launcher,
        substitutions = {
            "@WORKSPACE@": ctx.workspace_name,
            "@COMMAND@": " ".join([_shell_word(word) for word in command]),
        },
        is_executable = True,
    )
    return launcher
