/* A bare host program: no options, no clock, and stdout buffered as the C library sees fit. */

#include <stdio.h>
#include <stdlib.h>

#include "kernel/board.h"

void z_board_console_put(char c)
{
	putchar(c);
}

uint64_t z_board_uptime_us(void)
{
	return 0;
}

void z_board_wait_until(uint64_t uptime_us)
{
	ARG_UNUSED(uptime_us);
}

void z_board_halt(void)
{
	exit(1);
}
