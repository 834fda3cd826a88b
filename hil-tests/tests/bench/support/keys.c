/* Resets or locks up the core when a key on the nRF51's UART says so. */

#include <stdint.h>

#include <zephyr/kernel.h>
#include <zephyr/sys/printk.h>
#include <zephyr/sys/reboot.h>

#define UART0(offset)       (*(volatile uint32_t *)(0x40002000 + (offset)))
#define UART0_TASKS_STARTRX UART0(0x000)
#define UART0_EVENTS_RXDRDY UART0(0x108)
#define UART0_RXD           UART0(0x518)

static char next_key(void)
{
	while (!UART0_EVENTS_RXDRDY) {
		k_msleep(5);
	}
	UART0_EVENTS_RXDRDY = 0;
	return (char)UART0_RXD;
}

/* A fault with no stack to handle it on. */
static void lock_up(void)
{
	__asm__ volatile("mov sp, %0; udf #0" ::"r"(0x30000000));
}

int main(void)
{
	UART0_TASKS_STARTRX = 1;
	printk("r resets, l locks up\n");

	for (;;) {
		switch (next_key()) {
		case 'r':
			sys_reboot(SYS_REBOOT_COLD);
		case 'l':
			printk("locking up\n");
			lock_up();
		}
	}
}
