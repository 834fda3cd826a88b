"""The repeatable command-line flag that carries arguments for CMake."""

CmakeArgsInfo = provider("Arguments for CMake.", fields = {"args": "List of strings."})

def _cmake_arg_flag_impl(ctx):
    return [CmakeArgsInfo(args = ctx.build_setting_value)]

cmake_arg_flag = rule(
    implementation = _cmake_arg_flag_impl,
    build_setting = config.string_list(flag = True, repeatable = True),
)
