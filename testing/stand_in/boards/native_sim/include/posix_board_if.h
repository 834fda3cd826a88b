#pragma once

#include <zephyr/toolchain.h>

Z_BEGIN_C_LINKAGE

FUNC_NORETURN void posix_exit(int status);

Z_END_C_LINKAGE
