"""Runs commands from repository rules."""

def run_or_fail(rctx, command, problem, **kwargs):
    """Runs a command that has to succeed.

    Args:
      rctx: The repository context.
      command: The program and its arguments.
      problem: What to tell the user, ahead of the command's own message, if it fails.
      **kwargs: Passed to `rctx.execute`.

    Returns:
      The standard output, stripped.
    """
    result = rctx.execute(command, **kwargs)
    if result.return_code != 0:
        fail("\n\n{}\n{}".format(problem, result.stderr))
    return result.stdout.strip()
