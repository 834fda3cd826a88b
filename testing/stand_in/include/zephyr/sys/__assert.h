#pragma once

#include <zephyr/sys/printk.h>
#include <zephyr/sys/util.h>

Z_BEGIN_C_LINKAGE

/* Panics, unless the application defines its own. */
void assert_post_action(const char *file, unsigned int line);

Z_END_C_LINKAGE

#define Z_ASSERT(condition, condition_text, print_message)                                \
	do {                                                                              \
		if (IS_ENABLED(CONFIG_ASSERT) && !(condition)) {                          \
			printk("ASSERTION FAIL [%s] @ %s:%d\n", condition_text, __FILE__, \
			       __LINE__);                                                 \
			print_message;                                                    \
			assert_post_action(__FILE__, __LINE__);                           \
		}                                                                         \
	} while (0)

#define __ASSERT(condition, format, ...) \
	Z_ASSERT(condition, #condition, printk("\t" format "\n", ##__VA_ARGS__))
#define __ASSERT_NO_MSG(condition) Z_ASSERT(condition, #condition, (void)0)
