"""How a board is flashed."""

ZephyrRunnerConfigInfo = provider("A flasher.", fields = ["args", "board_dir", "runner", "runner_source", "tools"])

def _zephyr_runner_config_impl(ctx):
    return [ZephyrRunnerConfigInfo(
        args = ctx.attr.args,
        board_dir = ctx.label.package,
        runner = ctx.attr.runner,
        runner_source = ctx.file.runner_source,
        tools = ctx.files.tools,
    )]

zephyr_runner_config = rule(
    implementation = _zephyr_runner_config_impl,
    attrs = {
        "args": attr.string_list(),
        "runner": attr.string(),
        "runner_source": attr.label(allow_single_file = True),
        "tools": attr.label_list(allow_files = True),
    },
)
