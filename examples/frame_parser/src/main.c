#include <zephyr/ztest.h>

#include "frame_parser.h"

ZTEST_SUITE(frame_crc, NULL, NULL, NULL, NULL, NULL);

ZTEST(frame_crc, test_matches_check_value)
{
	zassert_equal(frame_crc8(0, (const uint8_t *)"123456789", 9), 0xf4);
}

ZTEST(frame_crc, test_continues_across_calls)
{
	uint8_t crc = frame_crc8(0, (const uint8_t *)"1234", 4);

	zassert_equal(frame_crc8(crc, (const uint8_t *)"56789", 5), 0xf4);
}

struct frame_parser_fixture {
	struct frame_parser parser;
	uint8_t wire[FRAME_MAX_PAYLOAD + 3];
	size_t wire_length;
};

static void *create_fixture(void)
{
	static struct frame_parser_fixture fixture;

	return &fixture;
}

static void reset_fixture(void *data)
{
	struct frame_parser_fixture *fixture = data;

	frame_parser_reset(&fixture->parser);
	fixture->wire_length = 0;
}

static void encode(struct frame_parser_fixture *fixture, const char *payload)
{
	size_t length = strlen(payload);

	zassert_true(length <= FRAME_MAX_PAYLOAD);
	fixture->wire[0] = FRAME_START;
	fixture->wire[1] = length;
	memcpy(&fixture->wire[2], payload, length);
	fixture->wire[2 + length] = frame_crc8(0, &fixture->wire[1], 1 + length);
	fixture->wire_length = 3 + length;
}

/* Returns the status after the last byte; no byte before it may end a frame. */
static enum frame_status transmit(struct frame_parser_fixture *fixture)
{
	enum frame_status status = FRAME_INCOMPLETE;

	for (size_t i = 0; i < fixture->wire_length; i++) {
		zassert_equal(status, FRAME_INCOMPLETE, "the frame ended before byte %zu", i);
		status = frame_parser_feed(&fixture->parser, fixture->wire[i]);
	}
	return status;
}

static void assert_round_trip(struct frame_parser_fixture *fixture, const char *payload)
{
	encode(fixture, payload);

	zassert_equal(transmit(fixture), FRAME_COMPLETE);
	zassert_equal(fixture->parser.length, strlen(payload));
	zassert_mem_equal(fixture->parser.payload, payload, strlen(payload));
}

ZTEST_SUITE(frame_parser, NULL, create_fixture, reset_fixture, NULL, NULL);

ZTEST_F(frame_parser, test_accepts_frame)
{
	assert_round_trip(fixture, "ping");
}

ZTEST_F(frame_parser, test_accepts_empty_payload)
{
	assert_round_trip(fixture, "");
}

ZTEST_F(frame_parser, test_accepts_start_byte_in_payload)
{
	assert_round_trip(fixture, "\x7e\x7e");
}

ZTEST_F(frame_parser, test_skips_noise_before_frame)
{
	zassert_equal(frame_parser_feed(&fixture->parser, 0x00), FRAME_INCOMPLETE);
	zassert_equal(frame_parser_feed(&fixture->parser, 0xff), FRAME_INCOMPLETE);

	assert_round_trip(fixture, "ping");
}

ZTEST_F(frame_parser, test_rejects_oversized_length)
{
	frame_parser_feed(&fixture->parser, FRAME_START);

	zassert_equal(frame_parser_feed(&fixture->parser, FRAME_MAX_PAYLOAD + 1), FRAME_TOO_LONG);
}

ZTEST_F(frame_parser, test_recovers_after_bad_crc)
{
	encode(fixture, "ping");
	fixture->wire[2] ^= BIT(0);

	zassert_equal(transmit(fixture), FRAME_BAD_CRC);
	assert_round_trip(fixture, "pong");
}
