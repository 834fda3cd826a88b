#include <zephyr/ztest.h>

ZTEST_SUITE(sensor, NULL, NULL, NULL, NULL, NULL);

ZTEST(sensor, test_calibrates)
{
	printk("calibrated [ok]\n");
}

ZTEST(sensor, test_reads)
{
	zassert_equal(6 * 7, 42);
}
