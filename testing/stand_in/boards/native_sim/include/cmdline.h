#pragma once

#include <zephyr/toolchain.h>

Z_BEGIN_C_LINKAGE

/* The arguments that follow -testargs. */
void native_get_test_cmd_line_args(int *argc, char ***argv);

Z_END_C_LINKAGE
