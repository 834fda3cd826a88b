/* How the firmware starts, restarts and stops. */

#include <string.h>

#include <zephyr/sys/reboot.h>

#include "boards/nrf51/internal.h"
#include "boards/nrf51/registers.h"
#include "kernel/board.h"
#include "kernel/internal.h"

typedef void (*routine)(void);

extern char z_data_start[], z_data_end[], z_data_in_flash[];
extern char z_bss_start[], z_bss_end[];
extern char z_stack_top[];
extern const routine z_constructors_start[], z_constructors_end[];

int main(void);

/* No interrupt is ever taken, so the table ends with the last exception in use. */
static const struct {
	void *initial_stack;
	routine reset;
	routine non_maskable_interrupt;
	routine hard_fault;
	routine reserved[7];
	routine supervisor_call;
} vector_table __used __attribute__((section(".vectors"))) = {
	.initial_stack = z_stack_top,
	.reset = z_nrf51_reset,
	.non_maskable_interrupt = z_nrf51_hard_fault,
	.hard_fault = z_nrf51_hard_fault,
	.supervisor_call = z_nrf51_supervisor_call,
};

/* The internal oscillator is too inexact for the UART. */
static void start_crystal(void)
{
	CLOCK_TASKS_HFCLKSTART = 1;
	while (!CLOCK_EVENTS_HFCLKSTARTED) {
	}
}

void z_nrf51_reset(void)
{
	memcpy(z_data_start, z_data_in_flash, z_data_end - z_data_start);
	memset(z_bss_start, 0, z_bss_end - z_bss_start);

	start_crystal();
	z_nrf51_timer_init();
	z_nrf51_console_init();
	z_print_boot_banner();

	for (const routine *construct = z_constructors_start; construct < z_constructors_end;
	     construct++) {
		(*construct)();
	}
	main();
	z_board_halt();
}

void z_board_halt(void)
{
	for (;;) {
		__asm__ volatile("wfi");
	}
}

void sys_reboot(int type)
{
	ARG_UNUSED(type);
	__asm__ volatile("dsb" ::: "memory");
	SCB_AIRCR = AIRCR_SYSTEM_RESET;
	z_board_halt();
}
