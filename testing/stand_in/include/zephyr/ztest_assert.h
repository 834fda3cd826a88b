/*
 * zassert_* fails the test and ends it, zexpect_* fails it and goes on, zassume_* skips it.
 *
 * Each macro quotes its own arguments: handing them to a shared one first would print them
 * expanded, NULL as ((void *)0).
 */

#pragma once

#include <string.h>

#include <zephyr/sys/util.h>

enum z_ztest_check_kind {
	Z_ZTEST_ASSERTION,
	Z_ZTEST_EXPECTATION,
	Z_ZTEST_ASSUMPTION,
};

Z_BEGIN_C_LINKAGE

__printf_like(7, 8) void z_ztest_check(enum z_ztest_check_kind kind, bool holds, const char *reason,
				       const char *file, int line, const char *function,
				       const char *format, ...);

Z_END_C_LINKAGE

#define Z_ZTEST_CHECK(kind, condition, reason, ...)                          \
	z_ztest_check(kind, condition, reason, __FILE__, __LINE__, __func__, \
		      Z_ARGUMENTS_OR(NULL, __VA_ARGS__))

#define zassert(...) Z_ZTEST_CHECK(Z_ZTEST_ASSERTION, __VA_ARGS__)
#define zexpect(...) Z_ZTEST_CHECK(Z_ZTEST_EXPECTATION, __VA_ARGS__)
#define zassume(...) Z_ZTEST_CHECK(Z_ZTEST_ASSUMPTION, __VA_ARGS__)

#define zassert_unreachable(...) zassert(false, "Reached unreachable code", __VA_ARGS__)

#define zassert_true(value, ...)     zassert(value, #value " is false", __VA_ARGS__)
#define zassert_false(value, ...)    zassert(!(value), #value " is true", __VA_ARGS__)
#define zassert_ok(value, ...)       zassert(!(value), #value " is non-zero", __VA_ARGS__)
#define zassert_not_ok(value, ...)   zassert(!!(value), #value " is zero", __VA_ARGS__)
#define zassert_is_null(ptr, ...)    zassert((ptr) == NULL, #ptr " is not NULL", __VA_ARGS__)
#define zassert_not_null(ptr, ...)   zassert((ptr) != NULL, #ptr " is NULL", __VA_ARGS__)
#define zassert_equal(a, b, ...)     zassert((a) == (b), #a " not equal to " #b, __VA_ARGS__)
#define zassert_not_equal(a, b, ...) zassert((a) != (b), #a " equal to " #b, __VA_ARGS__)
#define zassert_equal_ptr(a, b, ...) \
	zassert((const void *)(a) == (const void *)(b), #a " not equal to " #b, __VA_ARGS__)
#define zassert_mem_equal(a, b, size, ...) \
	zassert(memcmp(a, b, size) == 0, #a " not equal to " #b, __VA_ARGS__)
#define zassert_str_equal(a, b, ...) zassert(strcmp(a, b) == 0, #a " not equal to " #b, __VA_ARGS__)
#define zassert_within(a, b, delta, ...)                                                        \
	zassert(IN_RANGE(a, (b) - (delta), (b) + (delta)), #a " not within " #b " +/- " #delta, \
		__VA_ARGS__)
#define zassert_between_inclusive(a, low, high, ...)                                        \
	zassert(IN_RANGE(a, low, high), #a " not between " #low " and " #high " inclusive", \
		__VA_ARGS__)

#define zexpect_true(value, ...)     zexpect(value, #value " is false", __VA_ARGS__)
#define zexpect_false(value, ...)    zexpect(!(value), #value " is true", __VA_ARGS__)
#define zexpect_ok(value, ...)       zexpect(!(value), #value " is non-zero", __VA_ARGS__)
#define zexpect_not_ok(value, ...)   zexpect(!!(value), #value " is zero", __VA_ARGS__)
#define zexpect_is_null(ptr, ...)    zexpect((ptr) == NULL, #ptr " is not NULL", __VA_ARGS__)
#define zexpect_not_null(ptr, ...)   zexpect((ptr) != NULL, #ptr " is NULL", __VA_ARGS__)
#define zexpect_equal(a, b, ...)     zexpect((a) == (b), #a " not equal to " #b, __VA_ARGS__)
#define zexpect_not_equal(a, b, ...) zexpect((a) != (b), #a " equal to " #b, __VA_ARGS__)
#define zexpect_equal_ptr(a, b, ...) \
	zexpect((const void *)(a) == (const void *)(b), #a " not equal to " #b, __VA_ARGS__)
#define zexpect_mem_equal(a, b, size, ...) \
	zexpect(memcmp(a, b, size) == 0, #a " not equal to " #b, __VA_ARGS__)
#define zexpect_str_equal(a, b, ...) zexpect(strcmp(a, b) == 0, #a " not equal to " #b, __VA_ARGS__)
#define zexpect_within(a, b, delta, ...)                                                        \
	zexpect(IN_RANGE(a, (b) - (delta), (b) + (delta)), #a " not within " #b " +/- " #delta, \
		__VA_ARGS__)
#define zexpect_between_inclusive(a, low, high, ...)                                        \
	zexpect(IN_RANGE(a, low, high), #a " not between " #low " and " #high " inclusive", \
		__VA_ARGS__)

#define zassume_true(value, ...)     zassume(value, #value " is false", __VA_ARGS__)
#define zassume_false(value, ...)    zassume(!(value), #value " is true", __VA_ARGS__)
#define zassume_ok(value, ...)       zassume(!(value), #value " is non-zero", __VA_ARGS__)
#define zassume_not_ok(value, ...)   zassume(!!(value), #value " is zero", __VA_ARGS__)
#define zassume_is_null(ptr, ...)    zassume((ptr) == NULL, #ptr " is not NULL", __VA_ARGS__)
#define zassume_not_null(ptr, ...)   zassume((ptr) != NULL, #ptr " is NULL", __VA_ARGS__)
#define zassume_equal(a, b, ...)     zassume((a) == (b), #a " not equal to " #b, __VA_ARGS__)
#define zassume_not_equal(a, b, ...) zassume((a) != (b), #a " equal to " #b, __VA_ARGS__)
#define zassume_equal_ptr(a, b, ...) \
	zassume((const void *)(a) == (const void *)(b), #a " not equal to " #b, __VA_ARGS__)
#define zassume_mem_equal(a, b, size, ...) \
	zassume(memcmp(a, b, size) == 0, #a " not equal to " #b, __VA_ARGS__)
#define zassume_str_equal(a, b, ...) zassume(strcmp(a, b) == 0, #a " not equal to " #b, __VA_ARGS__)
#define zassume_within(a, b, delta, ...)                                                        \
	zassume(IN_RANGE(a, (b) - (delta), (b) + (delta)), #a " not within " #b " +/- " #delta, \
		__VA_ARGS__)
#define zassume_between_inclusive(a, low, high, ...)                                        \
	zassume(IN_RANGE(a, low, high), #a " not between " #low " and " #high " inclusive", \
		__VA_ARGS__)
