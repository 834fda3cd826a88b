#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <zephyr/sys/util_macro.h>
#include <zephyr/toolchain.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define ARRAY_FOR_EACH(array, index) for (size_t index = 0; index < ARRAY_SIZE(array); index++)

#define CONTAINER_OF(pointer, type, field) ((type *)((char *)(pointer)-offsetof(type, field)))

#define POINTER_TO_UINT(pointer) ((uintptr_t)(pointer))
#define UINT_TO_POINTER(number)  ((void *)(uintptr_t)(number))
#define POINTER_TO_INT(pointer)  ((intptr_t)(pointer))
#define INT_TO_POINTER(number)   ((void *)(intptr_t)(number))

#define MIN(a, b)                  ((a) < (b) ? (a) : (b))
#define MAX(a, b)                  ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high)    MIN(MAX(value, low), high)
#define IN_RANGE(value, low, high) ((value) >= (low) && (value) <= (high))

#define DIV_ROUND_UP(dividend, divisor) (((dividend) + (divisor)-1) / (divisor))
#define ROUND_UP(value, step)           (DIV_ROUND_UP(value, step) * (step))
#define ROUND_DOWN(value, step)         ((value) / (step) * (step))

#define BIT(position)          (1UL << (position))
#define BIT64(position)        (1ULL << (position))
#define BIT_MASK(width)        (BIT(width) - 1UL)
#define GENMASK(high, low)     ((BIT(high) - BIT(low)) | BIT(high))
#define IS_POWER_OF_TWO(value) ((value) != 0 && ((value) & ((value)-1)) == 0)

#define KB(count) ((size_t)(count)*1024)
#define MB(count) (KB(count) * 1024)
