#include <zephyr/kernel.h>

#include "kernel/board.h"

int32_t k_sleep(k_timeout_t timeout)
{
	if (timeout.ticks == K_TICKS_FOREVER) {
		z_board_wait_until(Z_BOARD_NEVER);
	} else if (timeout.ticks > 0) {
		/* The tick that has already begun does not count towards the timeout. */
		uint64_t next_tick = z_board_uptime_us() / Z_USEC_PER_TICK + 1;

		z_board_wait_until((next_tick + timeout.ticks) * Z_USEC_PER_TICK);
	}
	return 0;
}

int32_t k_msleep(int32_t milliseconds)
{
	return k_sleep(K_MSEC(milliseconds));
}

int32_t k_usleep(int32_t microseconds)
{
	return k_sleep(K_USEC(microseconds));
}

void k_busy_wait(uint32_t microseconds)
{
	z_board_wait_until(z_board_uptime_us() + microseconds);
}

int64_t k_uptime_get(void)
{
	return z_board_uptime_us() / USEC_PER_MSEC;
}

uint32_t k_uptime_get_32(void)
{
	return (uint32_t)k_uptime_get();
}

int64_t k_uptime_delta(int64_t *reference)
{
	int64_t previous = *reference;

	*reference = k_uptime_get();
	return *reference - previous;
}

uint32_t k_cycle_get_32(void)
{
	return (uint32_t)z_board_uptime_us();
}
