#pragma once

#include <stddef.h>
#include <stdint.h>

/* The byte that makes all of them add up to zero. */
uint8_t checksum(const uint8_t *bytes, size_t count);
