/* Lets a test fault or assert on purpose. */

#pragma once

#include <zephyr/kernel.h>

Z_BEGIN_C_LINKAGE

#ifdef CONFIG_ZTEST_FATAL_HOOK
void ztest_set_fault_valid(bool valid);
void ztest_post_fatal_error_hook(unsigned int reason, const struct arch_esf *esf);
#endif

#ifdef CONFIG_ZTEST_ASSERT_HOOK
void ztest_set_assert_valid(bool valid);
void ztest_post_assert_fail_hook(void);
#endif

Z_END_C_LINKAGE
