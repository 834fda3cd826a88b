/* Calls a test and its hooks, and decides what a pass, failure or skip means in each. */

#include "kernel/board.h"
#include "kernel/internal.h"
#include "ztest/internal.h"

enum phase {
	PHASE_FRAMEWORK,
	PHASE_SETUP,
	PHASE_BEFORE,
	PHASE_TEST,
	PHASE_AFTER,
	PHASE_TEARDOWN,
};

static const char *const phase_names[] = {
	[PHASE_FRAMEWORK] = "framework", [PHASE_SETUP] = "setup", [PHASE_BEFORE] = "before",
	[PHASE_TEST] = "test",           [PHASE_AFTER] = "after", [PHASE_TEARDOWN] = "teardown",
};

struct invocation {
	const struct z_ztest_prepared_suite *suite;
	const struct ztest_unit_test *test;
};

static enum phase current_phase;
static int current_result;

static void record_result(int result)
{
	if (current_result != TC_FAIL) {
		current_result = result;
	}
}

static void bail_out(const char *verb)
{
	printk(" ERROR: cannot %s in test phase '%s()', bailing\n", verb,
	       phase_names[current_phase]);
	z_ztest_run.failed = true;
	z_ztest_run.stopped = true;

	if (IS_ENABLED(CONFIG_BOARD_UNIT_TESTING)) {
		printk("TESTSUITE crashed.\n");
		z_ztest_finish();
	}
}

static bool in_test_thread(void)
{
	return current_phase == PHASE_BEFORE || current_phase == PHASE_TEST;
}

/* Only the test's own thread can be ended; setup carries on, and later hooks are too late. */
static void conclude(int result, const char *verb)
{
	if (!in_test_thread() && (current_phase != PHASE_SETUP || result == TC_PASS)) {
		bail_out(verb);
		return;
	}
	if (IS_ENABLED(CONFIG_BOARD_UNIT_TESTING) && result == TC_FAIL) {
		printk(" at %s function\n", phase_names[current_phase]);
	}
	record_result(result);
	if (in_test_thread()) {
		z_thread_abort();
	}
}

void ztest_test_pass(void)
{
	conclude(TC_PASS, "pass");
}

void ztest_test_fail(void)
{
	conclude(TC_FAIL, "fail");
}

void ztest_test_skip(void)
{
	conclude(TC_SKIP, "skip");
}

void z_ztest_fail_and_continue(void)
{
	if (in_test_thread() || current_phase == PHASE_SETUP) {
		record_result(TC_FAIL);
	} else {
		bail_out("fail");
	}
}

struct z_ztest_prepared_suite z_ztest_set_up_suite(const struct ztest_suite_node *node)
{
	current_phase = PHASE_SETUP;
	current_result = TC_PASS;
	void *fixture = node->setup != NULL ? node->setup() : NULL;
	current_phase = PHASE_FRAMEWORK;

	return (struct z_ztest_prepared_suite){node, fixture, current_result};
}

void z_ztest_tear_down_suite(const struct z_ztest_prepared_suite *suite)
{
	current_phase = PHASE_TEARDOWN;
	if (suite->node->teardown != NULL) {
		suite->node->teardown(suite->fixture);
	}
	current_phase = PHASE_FRAMEWORK;
}

static void run_before_hooks_and_test(void *argument)
{
	const struct invocation *invocation = argument;
	const struct z_ztest_prepared_suite *suite = invocation->suite;

	current_phase = PHASE_BEFORE;
	STRUCT_SECTION_FOREACH(ztest_test_rule, rule) {
		if (rule->before_each != NULL) {
			rule->before_each(invocation->test, suite->fixture);
		}
	}
	if (suite->node->before != NULL) {
		suite->node->before(suite->fixture);
	}

	current_phase = PHASE_TEST;
	invocation->test->test(suite->fixture);
}

static void run_after_hooks(const struct invocation *invocation)
{
	const struct z_ztest_prepared_suite *suite = invocation->suite;

	current_phase = PHASE_AFTER;
	if (suite->node->after != NULL) {
		suite->node->after(suite->fixture);
	}
	STRUCT_SECTION_FOREACH(ztest_test_rule, rule) {
		if (rule->after_each != NULL) {
			rule->after_each(invocation->test, suite->fixture);
		}
	}
	current_phase = PHASE_FRAMEWORK;
}

static int apply_expected_result(const struct ztest_unit_test *test, int result)
{
	STRUCT_SECTION_FOREACH(ztest_expected_result_entry, entry) {
		if (strcmp(entry->test_suite_name, test->test_suite_name) == 0 &&
		    strcmp(entry->test_name, test->name) == 0) {
			bool expects_skip = entry->expected_result == ZTEST_EXPECTED_RESULT_SKIP;

			return result == (expects_skip ? TC_SKIP : TC_FAIL) ? TC_PASS : TC_FAIL;
		}
	}
	return result;
}

static void count_run(struct ztest_unit_test_stats *stats, int result, uint32_t duration_ms)
{
	stats->run_count++;
	stats->pass_count += result == TC_PASS;
	stats->fail_count += result == TC_FAIL;
	stats->skip_count += result == TC_SKIP;
	stats->duration_worst_ms = MAX(stats->duration_worst_ms, duration_ms);
}

int z_ztest_run_test(const struct z_ztest_prepared_suite *suite, const struct ztest_unit_test *test)
{
	struct invocation invocation = {suite, test};

	TC_START(test->name);
	uint64_t started_us = z_board_uptime_us();

	current_result = suite->setup_result;
	if (current_result == TC_PASS) {
		z_thread_run(test->name, run_before_hooks_and_test, &invocation);
		run_after_hooks(&invocation);
	}

	uint64_t duration_us = z_board_uptime_us() - started_us;
	uint32_t duration_ms = DIV_ROUND_UP(duration_us, USEC_PER_MSEC);
	int result = apply_expected_result(test, current_result);

	count_run(test->stats, result, duration_ms);
	if (IS_ENABLED(CONFIG_ZTEST_VERBOSE_OUTPUT)) {
		printk(" %s - %s in " SECONDS_FORMAT "\n", TC_RESULT_TO_STR(result), test->name,
		       SECONDS_ARGUMENTS(duration_ms));
		PRINT_LINE;
	}
	return result;
}
