/* The order in which suites and tests run, and how often. */

#include <zephyr/random/random.h>

#include "ztest/internal.h"

static void fill_run_order(size_t *order, size_t count, bool shuffle)
{
	for (size_t i = 0; i < count; i++) {
		size_t place = shuffle ? sys_rand32_get() % (i + 1) : i;

		order[i] = i;
		order[i] = order[place];
		order[place] = i;
	}
}

static bool run_each_test(const struct z_ztest_prepared_suite *suite, bool shuffle)
{
	size_t count = _ztest_unit_test_list_end - _ztest_unit_test_list_start;
	size_t order[MAX(count, 1)];
	bool passed = true;

	fill_run_order(order, count, shuffle);
	for (size_t i = 0; i < count && !z_ztest_run.stopped; i++) {
		const struct ztest_unit_test *test = &_ztest_unit_test_list_start[order[i]];

		if (strcmp(test->test_suite_name, suite->node->name) != 0 ||
		    !z_ztest_should_test_run(suite->node->name, test->name)) {
			continue;
		}
		if (z_ztest_run_test(suite, test) == TC_FAIL) {
			passed = false;
			z_ztest_run.failed = true;
			z_ztest_run.stopped |= IS_ENABLED(CONFIG_ZTEST_FAIL_FAST);
		}
	}
	return passed;
}

static void run_suite(const struct ztest_suite_node *node, bool shuffle, int test_repeats)
{
	printk("Running TESTSUITE %s\n", node->name);
	PRINT_LINE;

	struct z_ztest_prepared_suite suite = z_ztest_set_up_suite(node);

	/* As in Zephyr, the closing line speaks only for the last round. */
	bool last_round_passed = true;

	for (int round = 0; round < test_repeats && !z_ztest_run.stopped; round++) {
		last_round_passed = run_each_test(&suite, shuffle);
	}
	printk("TESTSUITE %s %s\n", node->name, last_round_passed ? "succeeded" : "failed.");

	z_ztest_tear_down_suite(&suite);
	node->stats->run_count++;
}

static void list_tests(void)
{
	STRUCT_SECTION_FOREACH(ztest_suite_node, suite) {
		FOR_EACH_TEST_OF(suite, test) {
			TC_PRINT("%s::%s\n", suite->name, test->name);
		}
	}
}

void ztest_run_all(const void *state, bool shuffle, int suite_repeats, int test_repeats)
{
	size_t count = _ztest_suite_node_list_end - _ztest_suite_node_list_start;
	size_t order[MAX(count, 1)];

	if (z_ztest_list_requested()) {
		list_tests();
		return;
	}

	fill_run_order(order, count, shuffle);
	for (size_t i = 0; i < count; i++) {
		const struct ztest_suite_node *node = &_ztest_suite_node_list_start[order[i]];

		for (int repeat = 0; repeat < suite_repeats && !z_ztest_run.stopped; repeat++) {
			if (z_ztest_should_suite_run(state, node)) {
				run_suite(node, shuffle, test_repeats);
			}
		}
	}
}
