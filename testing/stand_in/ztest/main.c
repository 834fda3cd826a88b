/* The run from start to verdict. */

#include <stdlib.h>

#include "kernel/board.h"
#include "ztest/internal.h"

struct z_ztest_run_state z_ztest_run;

static bool suite_exists(const char *name)
{
	STRUCT_SECTION_FOREACH(ztest_suite_node, suite) {
		if (strcmp(suite->name, name) == 0) {
			return true;
		}
	}
	return false;
}

void ztest_verify_all_test_suites_ran(void)
{
	if (!IS_ENABLED(CONFIG_ZTEST_VERIFY_RUN_ALL)) {
		return;
	}
	STRUCT_SECTION_FOREACH(ztest_suite_node, suite) {
		if (suite->stats->run_count == 0 && z_ztest_suite_is_selected(suite->name)) {
			printk("ERROR: Test suite '%s' did not run.\n", suite->name);
			z_ztest_run.failed = true;
		}
	}
	STRUCT_SECTION_FOREACH(ztest_unit_test, test) {
		if (!suite_exists(test->test_suite_name)) {
			printk("ERROR: Test '%s' assigned to test suite '%s' which doesn't exist\n",
			       test->name, test->test_suite_name);
			z_ztest_run.failed = true;
		}
	}
}

__weak void test_main(void)
{
#ifdef CONFIG_ZTEST_SHUFFLE
	ztest_run_all(NULL, true, CONFIG_ZTEST_SHUFFLE_SUITE_REPEAT_COUNT,
		      CONFIG_ZTEST_SHUFFLE_TEST_REPEAT_COUNT);
#else
	ztest_run_all(NULL, false, 1, 1);
#endif
	ztest_verify_all_test_suites_ran();
}

void z_ztest_finish(void)
{
	int verdict = z_ztest_run.failed ? TC_FAIL : TC_PASS;

	if (IS_ENABLED(CONFIG_ZTEST_SUMMARY)) {
		z_ztest_print_summary();
	}
	TC_END_REPORT(verdict);

	if (IS_ENABLED(CONFIG_BOARD_UNIT_TESTING)) {
		exit(verdict);
	}
	for (;;) {
		z_board_wait_until(Z_BOARD_NEVER);
	}
}

int main(void)
{
	test_main();
	z_ztest_finish();
}
