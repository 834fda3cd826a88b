#include "frame_parser.h"

#define CRC8_POLYNOMIAL 0x07

uint8_t frame_crc8(uint8_t crc, const uint8_t *data, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		crc ^= data[i];
		for (int bit = 0; bit < 8; bit++) {
			crc = (crc & 0x80) ? (crc << 1) ^ CRC8_POLYNOMIAL : crc << 1;
		}
	}
	return crc;
}

void frame_parser_reset(struct frame_parser *parser)
{
	*parser = (struct frame_parser){.awaited = FRAME_FIELD_START};
}

static enum frame_status accept_length(struct frame_parser *parser, uint8_t length)
{
	if (length > FRAME_MAX_PAYLOAD) {
		parser->awaited = FRAME_FIELD_START;
		return FRAME_TOO_LONG;
	}
	parser->length = length;
	parser->received = 0;
	parser->crc = frame_crc8(0, &length, 1);
	parser->awaited = length > 0 ? FRAME_FIELD_PAYLOAD : FRAME_FIELD_CRC;
	return FRAME_INCOMPLETE;
}

static void accept_payload_byte(struct frame_parser *parser, uint8_t byte)
{
	parser->payload[parser->received++] = byte;
	parser->crc = frame_crc8(parser->crc, &byte, 1);
	if (parser->received == parser->length) {
		parser->awaited = FRAME_FIELD_CRC;
	}
}

enum frame_status frame_parser_feed(struct frame_parser *parser, uint8_t byte)
{
	switch (parser->awaited) {
	case FRAME_FIELD_START:
		if (byte == FRAME_START) {
			parser->awaited = FRAME_FIELD_LENGTH;
		}
		break;
	case FRAME_FIELD_LENGTH:
		return accept_length(parser, byte);
	case FRAME_FIELD_PAYLOAD:
		accept_payload_byte(parser, byte);
		break;
	case FRAME_FIELD_CRC:
		parser->awaited = FRAME_FIELD_START;
		return byte == parser->crc ? FRAME_COMPLETE : FRAME_BAD_CRC;
	}
	return FRAME_INCOMPLETE;
}
