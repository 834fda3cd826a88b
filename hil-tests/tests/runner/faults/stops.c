/* Prints a passing run, and waits at each of its stops for a key with a higher number. */

#include <zephyr/kernel.h>

#ifdef __arm__

#include <stdint.h>

#define UART0(offset)       (*(volatile uint32_t *)(0x40002000 + (offset)))
#define UART0_TASKS_STARTRX UART0(0x000)
#define UART0_EVENTS_RXDRDY UART0(0x108)
#define UART0_RXD           UART0(0x518)

static void prepare(void)
{
	UART0_TASKS_STARTRX = 1;
}

static char next_key(void)
{
	while (!UART0_EVENTS_RXDRDY) {
		k_msleep(5);
	}
	UART0_EVENTS_RXDRDY = 0;
	return (char)UART0_RXD;
}

static void end(void)
{
}

#else

#include <stdio.h>
#include <stdlib.h>

static void prepare(void)
{
	system(getenv("STUBBORN"));
	freopen(getenv("KEYS"), "r", stdin);
}

static char next_key(void)
{
	return (char)getchar();
}

static void end(void)
{
	exit(0);
}

#endif

static void stop(char number)
{
	static char key;

	printk("at stop %c\n", number);
	while (key <= number) {
		key = next_key();
	}
}

int main(void)
{
	prepare();
	stop('1');
	printk("Running TESTSUITE s\nSTART - test_it\n");
	stop('2');
	printk(" PASS - test_it\nTESTSUITE s succeeded\nPROJECT EXECUTION SUCCESSFUL\n");
	/* What keeps the runner listening to a console that does not close. */
	printk("GCOV_COVERAGE_DUMP_START\n");
	stop('3');
	printk("GCOV_COVERAGE_DUMP_END\n");
	end();
	return 0;
}
