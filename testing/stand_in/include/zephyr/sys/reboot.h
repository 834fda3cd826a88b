#pragma once

#include <zephyr/toolchain.h>

#define SYS_REBOOT_WARM 0
#define SYS_REBOOT_COLD 1

Z_BEGIN_C_LINKAGE

FUNC_NORETURN void sys_reboot(int type);

Z_END_C_LINKAGE
