/* Fails on purpose, to show how a failed assertion is reported. */

#include <zephyr/ztest.h>

#define EMPTY_MV 3000
#define FULL_MV  4200

/* The bug: a voltage above FULL_MV, as seen while charging, is not clamped. */
static int battery_percent(int millivolts)
{
	return MAX(millivolts - EMPTY_MV, 0) * 100 / (FULL_MV - EMPTY_MV);
}

ZTEST_SUITE(battery, NULL, NULL, NULL, NULL, NULL);

ZTEST(battery, test_empty_cell)
{
	zassert_equal(battery_percent(EMPTY_MV), 0);
}

ZTEST(battery, test_overcharged_cell)
{
	int percent = battery_percent(4320);

	zassert_equal(percent, 100, "4320 mV reads as %d%%", percent);
}

ZTEST(battery, test_partly_charged_cell)
{
	zassert_equal(battery_percent(3600), 50);
}
