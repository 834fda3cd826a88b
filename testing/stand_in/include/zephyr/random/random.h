#pragma once

#include <stddef.h>
#include <stdint.h>

#include <zephyr/toolchain.h>

Z_BEGIN_C_LINKAGE

uint32_t sys_rand32_get(void);
void sys_rand_get(void *destination, size_t length);

Z_END_C_LINKAGE
