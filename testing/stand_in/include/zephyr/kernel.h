/* The part of the kernel that one thread can use: time and fatal errors. */

#pragma once

#include <errno.h>
#include <limits.h>

#include <zephyr/fatal.h>
#include <zephyr/sys/__assert.h>
#include <zephyr/sys/printk.h>
#include <zephyr/sys/util.h>

#define MSEC_PER_SEC  1000U
#define USEC_PER_MSEC 1000U
#define USEC_PER_SEC  1000000U

typedef struct {
	int64_t ticks;
} k_timeout_t;

#define Z_USEC_PER_TICK ((int64_t)USEC_PER_SEC / CONFIG_SYS_CLOCK_TICKS_PER_SEC)

#define K_TICKS_FOREVER  (-1)
#define K_TICKS(count)   ((k_timeout_t){(int64_t)(count)})
#define K_NO_WAIT        K_TICKS(0)
#define K_FOREVER        K_TICKS(K_TICKS_FOREVER)
#define K_USEC(count)    K_TICKS(DIV_ROUND_UP(MAX((int64_t)(count), 0), Z_USEC_PER_TICK))
#define K_MSEC(count)    K_USEC((int64_t)(count)*USEC_PER_MSEC)
#define K_SECONDS(count) K_MSEC((int64_t)(count)*MSEC_PER_SEC)
#define K_MINUTES(count) K_SECONDS((int64_t)(count)*60)

Z_BEGIN_C_LINKAGE

int32_t k_sleep(k_timeout_t timeout);
int32_t k_msleep(int32_t milliseconds);
int32_t k_usleep(int32_t microseconds);
void k_busy_wait(uint32_t microseconds);

int64_t k_uptime_get(void);
uint32_t k_uptime_get_32(void);
int64_t k_uptime_delta(int64_t *reference);
uint32_t k_cycle_get_32(void);

Z_END_C_LINKAGE
