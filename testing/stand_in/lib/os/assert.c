#include <zephyr/kernel.h>

#ifndef CONFIG_ZTEST_ASSERT_HOOK
__weak void assert_post_action(const char *file, unsigned int line)
{
	ARG_UNUSED(file);
	ARG_UNUSED(line);
	k_panic();
}
#endif
