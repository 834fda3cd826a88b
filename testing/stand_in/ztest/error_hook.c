#include <zephyr/ztest.h>
#include <zephyr/ztest_error_hook.h>

#ifdef CONFIG_ZTEST_FATAL_HOOK
static bool fault_expected;

void ztest_set_fault_valid(bool valid)
{
	fault_expected = valid;
}

__weak void ztest_post_fatal_error_hook(unsigned int reason, const struct arch_esf *esf)
{
	ARG_UNUSED(reason);
	ARG_UNUSED(esf);
}

void k_sys_fatal_error_handler(unsigned int reason, const struct arch_esf *esf)
{
	printk("Caught system error -- reason %u %d\n", reason, fault_expected);
	if (!fault_expected) {
		printk("Fatal error was unexpected, aborting...\n");
		k_fatal_halt(reason);
	}
	printk("Fatal error expected as part of test case.\n");
	fault_expected = false;
	ztest_post_fatal_error_hook(reason, esf);
}
#endif

#ifdef CONFIG_ZTEST_ASSERT_HOOK
static bool assert_expected;

void ztest_set_assert_valid(bool valid)
{
	assert_expected = valid;
}

__weak void ztest_post_assert_fail_hook(void)
{
	ztest_test_pass();
}

void assert_post_action(const char *file, unsigned int line)
{
	ARG_UNUSED(file);
	ARG_UNUSED(line);

	printk("Caught assert failed\n");
	if (!assert_expected) {
		printk("Assert failed was unexpected, aborting...\n");
		k_panic();
	}
	printk("Assert error expected as part of test case.\n");
	assert_expected = false;
	ztest_post_assert_fail_hook();
}
#endif
