#pragma once

#include <zephyr/ztest.h>

extern const struct ztest_expected_result_entry _ztest_expected_result_entry_list_start[];
extern const struct ztest_expected_result_entry _ztest_expected_result_entry_list_end[];
extern const struct ztest_suite_node _ztest_suite_node_list_start[];
extern const struct ztest_suite_node _ztest_suite_node_list_end[];
extern const struct ztest_unit_test _ztest_unit_test_list_start[];
extern const struct ztest_unit_test _ztest_unit_test_list_end[];
extern const struct ztest_test_rule _ztest_test_rule_list_start[];
extern const struct ztest_test_rule _ztest_test_rule_list_end[];

#define FOR_EACH_TEST_OF(suite, test)                 \
	STRUCT_SECTION_FOREACH(ztest_unit_test, test) \
		if (strcmp(test->test_suite_name, (suite)->name) == 0)

#define SECONDS_FORMAT "%u.%03u seconds"
#define SECONDS_ARGUMENTS(milliseconds) \
	(unsigned int)((milliseconds) / MSEC_PER_SEC), (unsigned int)((milliseconds) % MSEC_PER_SEC)

struct z_ztest_run_state {
	bool failed;
	/* No further test or suite is started. */
	bool stopped;
};

extern struct z_ztest_run_state z_ztest_run;

/* What a suite's setup leaves for its tests. Unless it passed, they all take its result. */
struct z_ztest_prepared_suite {
	const struct ztest_suite_node *node;
	void *fixture;
	int setup_result;
};

struct z_ztest_prepared_suite z_ztest_set_up_suite(const struct ztest_suite_node *node);
int z_ztest_run_test(const struct z_ztest_prepared_suite *suite,
		     const struct ztest_unit_test *test);
void z_ztest_tear_down_suite(const struct z_ztest_prepared_suite *suite);

/* Fails the running test without ending it. */
void z_ztest_fail_and_continue(void);

bool z_ztest_list_requested(void);
bool z_ztest_suite_is_selected(const char *suite);
bool z_ztest_should_suite_run(const void *state, const struct ztest_suite_node *suite);
bool z_ztest_should_test_run(const char *suite, const char *test);

void z_ztest_print_summary(void);
FUNC_NORETURN void z_ztest_finish(void);
