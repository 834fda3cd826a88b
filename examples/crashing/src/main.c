/* Crashes on purpose: SIGSEGV on the host, a fault on a Cortex-M. */

#include <zephyr/ztest.h>

/* Shared with the interrupt handler. */
static void (*volatile on_press)(void);
static volatile int interrupts;

static int presses;

/* The bug: the callback is called whether or not one is registered. */
__attribute__((noinline)) static void button_isr(void)
{
	on_press();
	interrupts++;
}

static void count_press(void)
{
	presses++;
}

static void reset_button(void *fixture)
{
	ARG_UNUSED(fixture);
	on_press = NULL;
	interrupts = 0;
	presses = 0;
}

ZTEST_SUITE(button, NULL, NULL, reset_button, NULL, NULL);

ZTEST(button, test_press_calls_callback)
{
	on_press = count_press;

	button_isr();

	zassert_equal(presses, 1);
}

ZTEST(button, test_press_without_callback)
{
	button_isr();

	zassert_equal(interrupts, 1);
}

ZTEST(button, test_repeated_presses)
{
	on_press = count_press;

	button_isr();
	button_isr();

	zassert_equal(presses, 2);
}
