#include "ztest/internal.h"

struct suite_totals {
	unsigned int passed;
	unsigned int failed;
	unsigned int skipped;
	uint32_t duration_ms;
};

/* A test that never ran counts as skipped, and a flaky one as failed. */
static int overall_result(const struct ztest_unit_test_stats *stats)
{
	if (stats->skip_count == stats->run_count) {
		return TC_SKIP;
	}
	return stats->pass_count == stats->run_count ? TC_PASS : TC_FAIL;
}

static struct suite_totals add_up(const struct ztest_suite_node *suite)
{
	struct suite_totals totals = {0};

	FOR_EACH_TEST_OF(suite, test) {
		int result = overall_result(test->stats);

		totals.passed += result == TC_PASS;
		totals.failed += result == TC_FAIL;
		totals.skipped += result == TC_SKIP;
		totals.duration_ms += test->stats->duration_worst_ms;
	}
	return totals;
}

static void print_suite_line(const struct ztest_suite_node *suite)
{
	struct suite_totals totals = add_up(suite);
	unsigned int decided = totals.passed + totals.failed;
	unsigned int basis_points =
		decided > 0 ? (totals.passed * 10000 + decided / 2) / decided : 0;
	int result = totals.failed > 0 ? TC_FAIL : totals.passed > 0 ? TC_PASS : TC_SKIP;

	printk("SUITE %s - %3u.%02u%% [%s]: ", TC_RESULT_TO_STR(result), basis_points / 100,
	       basis_points % 100, suite->name);
	printk("pass = %u, fail = %u, skip = %u, total = %u ", totals.passed, totals.failed,
	       totals.skipped, decided + totals.skipped);
	printk("duration = " SECONDS_FORMAT "\n", SECONDS_ARGUMENTS(totals.duration_ms));
}

static void print_test_line(const struct ztest_unit_test *test)
{
	const struct ztest_unit_test_stats *stats = test->stats;
	int result = overall_result(stats);

	if (result == TC_FAIL && stats->pass_count > 0) {
		printk(" - FLAKY - [%s.%s] - (Failed %u of %u attempts) - ", test->test_suite_name,
		       test->name, (unsigned int)(stats->run_count - stats->pass_count),
		       (unsigned int)stats->run_count);
	} else {
		printk(" - %s - [%s.%s] ", TC_RESULT_TO_STR(result), test->test_suite_name,
		       test->name);
	}
	printk("duration = " SECONDS_FORMAT "\n", SECONDS_ARGUMENTS(stats->duration_worst_ms));
}

void z_ztest_print_summary(void)
{
	printk("\n------ TESTSUITE SUMMARY START ------\n\n");
	STRUCT_SECTION_FOREACH(ztest_suite_node, suite) {
		print_suite_line(suite);
		if (IS_ENABLED(CONFIG_ZTEST_VERBOSE_SUMMARY)) {
			FOR_EACH_TEST_OF(suite, test) {
				print_test_line(test);
			}
			printk("\n");
		}
	}
	printk("------ TESTSUITE SUMMARY END ------\n\n");
}
