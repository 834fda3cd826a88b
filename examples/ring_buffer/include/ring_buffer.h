#ifndef RING_BUFFER_H_
#define RING_BUFFER_H_

#include <stddef.h>
#include <stdint.h>

/* A first-in, first-out queue of bytes in storage that the caller owns. */
struct ring_buffer {
	uint8_t *storage;
	size_t capacity;
	size_t oldest;
	size_t count;
};

void ring_buffer_init(struct ring_buffer *ring, uint8_t *storage, size_t capacity);

/* Returns 0, or -ENOMEM if the buffer is full. */
int ring_buffer_put(struct ring_buffer *ring, uint8_t byte);

/* Returns 0, or -EAGAIN if the buffer is empty. */
int ring_buffer_get(struct ring_buffer *ring, uint8_t *byte);

size_t ring_buffer_count(const struct ring_buffer *ring);

#endif /* RING_BUFFER_H_ */
