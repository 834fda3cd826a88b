/* A repeatable sequence: the same seed gives the same numbers on every board. */

#include <zephyr/random/random.h>

#include "kernel/internal.h"

static uint64_t random_state;

void z_random_seed(uint32_t seed)
{
	random_state = seed;
}

/* The upper half of Knuth's 64-bit linear congruential generator. */
uint32_t sys_rand32_get(void)
{
	random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return random_state >> 32;
}

void sys_rand_get(void *destination, size_t length)
{
	uint8_t *bytes = destination;

	for (size_t i = 0; i < length; i++) {
		bytes[i] = sys_rand32_get() >> 24;
	}
}
