#ifndef FRAME_PARSER_H_
#define FRAME_PARSER_H_

#include <stddef.h>
#include <stdint.h>

/* On the wire: FRAME_START, the payload's length, the payload, a CRC-8 of length and payload. */
#define FRAME_START       0x7e
#define FRAME_MAX_PAYLOAD 16

enum frame_status {
	FRAME_INCOMPLETE,
	FRAME_COMPLETE,
	FRAME_TOO_LONG,
	FRAME_BAD_CRC,
};

enum frame_field {
	FRAME_FIELD_START,
	FRAME_FIELD_LENGTH,
	FRAME_FIELD_PAYLOAD,
	FRAME_FIELD_CRC,
};

struct frame_parser {
	enum frame_field awaited;
	uint8_t crc;
	uint8_t received;
	/* These two hold the frame from FRAME_COMPLETE until the next one begins. */
	uint8_t length;
	uint8_t payload[FRAME_MAX_PAYLOAD];
};

void frame_parser_reset(struct frame_parser *parser);

/* After any status but FRAME_INCOMPLETE, the parser looks for the start of another frame. */
enum frame_status frame_parser_feed(struct frame_parser *parser, uint8_t byte);

/* CRC-8/SMBUS. Pass 0 as crc to begin, or an earlier result to continue. */
uint8_t frame_crc8(uint8_t crc, const uint8_t *data, size_t length);

#endif /* FRAME_PARSER_H_ */
