/* Time passes only while the firmware waits, and only then does it notice a request to stop. */

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <zephyr/kernel.h>

#include "boards/native_sim/command_line.h"
#include "boards/native_sim/internal.h"
#include "kernel/board.h"

static uint64_t simulated_us;
static uint64_t wall_clock_at_boot_us;
static volatile sig_atomic_t stop_requested;

static uint64_t wall_clock_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * USEC_PER_SEC + now.tv_nsec / 1000;
}

static void request_stop(int signal_number)
{
	ARG_UNUSED(signal_number);
	stop_requested = true;
}

void z_native_time_init(void)
{
	/* The handler serves once, so a second signal kills firmware that never waits. */
	struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESETHAND};

	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGINT, &action, NULL);
	wall_clock_at_boot_us = wall_clock_us();
}

uint64_t z_board_uptime_us(void)
{
	return simulated_us;
}

/* Sleeps a tick at a time, which bounds the delay if a signal arrives just before a sleep. */
static void advance_in_real_time(uint64_t target_us)
{
	while (simulated_us < target_us && !stop_requested) {
		simulated_us = MIN(target_us, simulated_us + Z_USEC_PER_TICK);

		uint64_t wake_us = wall_clock_at_boot_us + simulated_us;
		struct timespec wake = {wake_us / USEC_PER_SEC, wake_us % USEC_PER_SEC * 1000};

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
	}
}

void z_board_wait_until(uint64_t uptime_us)
{
	uint64_t target_us = MIN(uptime_us, z_command_line.stop_time_us);

	if (z_command_line.real_time) {
		advance_in_real_time(target_us);
	} else if (target_us == Z_BOARD_NEVER) {
		/* There is no end to jump to, so follow the wall clock from here on. */
		wall_clock_at_boot_us = wall_clock_us() - simulated_us;
		advance_in_real_time(target_us);
	} else if (!stop_requested) {
		simulated_us = MAX(simulated_us, target_us);
	}

	if (stop_requested || uptime_us > z_command_line.stop_time_us) {
		printf("\nStopped at %.3fs\n", (double)simulated_us / USEC_PER_SEC);
		exit(0);
	}
}
