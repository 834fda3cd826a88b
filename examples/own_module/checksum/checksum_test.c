#include <checksum.h>
#include <zephyr/ztest.h>

ZTEST_SUITE(checksum, NULL, NULL, NULL, NULL, NULL);

ZTEST(checksum, test_sum_wraps_around)
{
	const uint8_t record[] = {0xf0, 0x20};

	zassert_equal(checksum(record, sizeof(record)), 0xf0);
}
