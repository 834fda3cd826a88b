/* What each board provides. */

#pragma once

#include <stdint.h>

#include <zephyr/toolchain.h>

#define Z_BOARD_NEVER UINT64_MAX

void z_board_console_put(char c);
uint64_t z_board_uptime_us(void);
void z_board_wait_until(uint64_t uptime_us);

/* Stops for good after a fatal error. */
FUNC_NORETURN void z_board_halt(void);
