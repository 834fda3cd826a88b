/* Time, from TIMER0: QEMU's micro:bit has no RTC. */

#include <zephyr/sys/util.h>

#include "boards/nrf51/internal.h"
#include "boards/nrf51/registers.h"
#include "kernel/board.h"

/* The counter has to be read more often than it wraps, which is every 71 minutes. */
#define LONGEST_SLEEP_US (UINT32_MAX / 2)

static uint64_t last_uptime_us;

void z_nrf51_timer_init(void)
{
	TIMER0_BITMODE = TIMER_32_BITS;
	TIMER0_PRESCALER = TIMER_1_MHZ;
	TIMER0_INTENSET = TIMER_INTERRUPT_COMPARE0;
	TIMER0_TASKS_START = 1;
}

uint64_t z_board_uptime_us(void)
{
	TIMER0_TASKS_CAPTURE1 = 1;
	last_uptime_us += TIMER0_CC1 - (uint32_t)last_uptime_us;
	return last_uptime_us;
}

/* A masked interrupt still ends WFI, so it needs no handler. May return early. */
static void sleep_until(uint64_t uptime_us)
{
	__asm__ volatile("cpsid i" ::: "memory");
	TIMER0_CC0 = (uint32_t)uptime_us;
	TIMER0_EVENTS_COMPARE0 = 0;

	/* Reading it back makes sure that the interrupt line has fallen. */
	(void)TIMER0_EVENTS_COMPARE0;
	NVIC_ICPR = BIT(TIMER0_IRQ);
	NVIC_ISER = BIT(TIMER0_IRQ);

	if (z_board_uptime_us() < uptime_us) {
		__asm__ volatile("wfi");
	}

	NVIC_ICER = BIT(TIMER0_IRQ);
	__asm__ volatile("dsb\n\tisb\n\tcpsie i" ::: "memory");
}

void z_board_wait_until(uint64_t uptime_us)
{
	for (uint64_t now = z_board_uptime_us(); now < uptime_us; now = z_board_uptime_us()) {
		sleep_until(MIN(uptime_us, now + LONGEST_SLEEP_US));
	}
}
