#include <errno.h>

#include <zephyr/ztest.h>

#include "ring_buffer.h"

#define CAPACITY 4

static uint8_t storage[CAPACITY];
static struct ring_buffer ring;

static void reset_ring(void *fixture)
{
	ARG_UNUSED(fixture);
	ring_buffer_init(&ring, storage, sizeof(storage));
}

static void fill_ring(void)
{
	for (uint8_t byte = 0; byte < CAPACITY; byte++) {
		zassert_ok(ring_buffer_put(&ring, byte));
	}
}

static void assert_next_byte(uint8_t expected)
{
	uint8_t byte = 0;

	zassert_ok(ring_buffer_get(&ring, &byte));
	zassert_equal(byte, expected, "got %u, expected %u", byte, expected);
}

ZTEST_SUITE(ring_buffer, NULL, NULL, reset_ring, NULL, NULL);

ZTEST(ring_buffer, test_starts_empty)
{
	uint8_t byte;

	zassert_equal(ring_buffer_count(&ring), 0);
	zassert_equal(ring_buffer_get(&ring, &byte), -EAGAIN);
}

ZTEST(ring_buffer, test_keeps_order)
{
	fill_ring();

	for (uint8_t byte = 0; byte < CAPACITY; byte++) {
		assert_next_byte(byte);
	}
}

ZTEST(ring_buffer, test_rejects_overflow)
{
	fill_ring();

	int result = ring_buffer_put(&ring, 0xff);

	zassert_equal(result, -ENOMEM, "put returned %d, expected -ENOMEM", result);
	zassert_equal(ring_buffer_count(&ring), CAPACITY);
	assert_next_byte(0);
}

ZTEST(ring_buffer, test_wraps_at_capacity)
{
	fill_ring();

	for (uint8_t byte = 0; byte < 3 * CAPACITY; byte++) {
		assert_next_byte(byte);
		zassert_ok(ring_buffer_put(&ring, byte + CAPACITY));
	}
}
