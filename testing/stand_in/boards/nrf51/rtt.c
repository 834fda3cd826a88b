/* One RTT channel from target to host: a ring in RAM that a debug probe drains. */

#include <stdint.h>

#include "boards/nrf51/internal.h"

#define RTT_BLOCK_WHEN_FULL 2

struct rtt_control_block {
	char id[16];
	uint32_t up_channel_count;
	uint32_t down_channel_count;
	struct {
		const char *name;
		volatile char *ring;
		uint32_t size;
		uint32_t write_offset;
		uint32_t read_offset;
		uint32_t flags;
	} terminal;
};

volatile struct rtt_control_block _SEGGER_RTT;

static volatile char terminal_ring[CONFIG_SEGGER_RTT_BUFFER_SIZE_UP];

void z_nrf51_rtt_init(void)
{
	static const char id[] = "SEGGER RTT";

	_SEGGER_RTT.up_channel_count = 1;
	_SEGGER_RTT.terminal.name = "Terminal";
	_SEGGER_RTT.terminal.ring = terminal_ring;
	_SEGGER_RTT.terminal.size = sizeof(terminal_ring);
	_SEGGER_RTT.terminal.flags = RTT_BLOCK_WHEN_FULL;

	/* Last, because a probe trusts the block as soon as it finds the id. */
	for (unsigned int i = 0; i < sizeof(id); i++) {
		_SEGGER_RTT.id[i] = id[i];
	}
}

void z_nrf51_rtt_put(char c)
{
	uint32_t offset = _SEGGER_RTT.terminal.write_offset;
	uint32_t next_offset = (offset + 1) % sizeof(terminal_ring);

	while (next_offset == _SEGGER_RTT.terminal.read_offset) {
	}
	terminal_ring[offset] = c;
	_SEGGER_RTT.terminal.write_offset = next_offset;
}
