#include "ring_buffer.h"

#include <errno.h>

void ring_buffer_init(struct ring_buffer *ring, uint8_t *storage, size_t capacity)
{
	*ring = (struct ring_buffer){.storage = storage, .capacity = capacity};
}

int ring_buffer_put(struct ring_buffer *ring, uint8_t byte)
{
	if (ring->count == ring->capacity) {
		return -ENOMEM;
	}
	ring->storage[(ring->oldest + ring->count) % ring->capacity] = byte;
	ring->count++;
	return 0;
}

int ring_buffer_get(struct ring_buffer *ring, uint8_t *byte)
{
	if (ring->count == 0) {
		return -EAGAIN;
	}
	*byte = ring->storage[ring->oldest];
	ring->oldest = (ring->oldest + 1) % ring->capacity;
	ring->count--;
	return 0;
}

size_t ring_buffer_count(const struct ring_buffer *ring)
{
	return ring->count;
}
