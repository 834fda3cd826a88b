/* Defining suites and tests. Tools read the records from the image, so their layout is fixed. */

#pragma once

#include <zephyr/sys/iterable_sections.h>
#include <zephyr/sys/util.h>

struct ztest_unit_test_stats {
	uint32_t run_count;
	uint32_t skip_count;
	uint32_t fail_count;
	uint32_t pass_count;
	uint32_t duration_worst_ms;
};

struct ztest_unit_test {
	const char *test_suite_name;
	const char *name;
	void (*test)(void *fixture);
	uint32_t thread_options;
	struct ztest_unit_test_stats *stats;
};

struct ztest_suite_stats {
	uint32_t run_count;
};

struct ztest_suite_node {
	const char *name;
	void *(*setup)(void);
	void (*before)(void *fixture);
	void (*after)(void *fixture);
	void (*teardown)(void *fixture);
	bool (*predicate)(const void *state);
	struct ztest_suite_stats *stats;
};

enum ztest_expected_result {
	ZTEST_EXPECTED_RESULT_FAIL,
	ZTEST_EXPECTED_RESULT_SKIP,
};

struct ztest_expected_result_entry {
	const char *test_suite_name;
	const char *test_name;
	enum ztest_expected_result expected_result;
};

struct ztest_test_rule {
	void (*before_each)(const struct ztest_unit_test *test, void *fixture);
	void (*after_each)(const struct ztest_unit_test *test, void *fixture);
};

Z_BEGIN_C_LINKAGE

void ztest_test_pass(void);
void ztest_test_fail(void);
void ztest_test_skip(void);

/* Runs every suite once, unless the application defines its own. */
void test_main(void);

void ztest_run_all(const void *state, bool shuffle, int suite_repeats, int test_repeats);
void ztest_verify_all_test_suites_ran(void);

Z_END_C_LINKAGE

#define ZTEST_SUITE(suite, predicate, setup, before, after, teardown)                         \
	struct ztest_suite_stats z_ztest_suite_node_stats_##suite;                            \
	static const STRUCT_SECTION_ITERABLE(ztest_suite_node, z_ztest_test_node_##suite) = { \
		#suite,                                                                       \
		setup,                                                                        \
		before,                                                                       \
		after,                                                                        \
		teardown,                                                                     \
		predicate,                                                                    \
		&z_ztest_suite_node_stats_##suite}

#define Z_ZTEST_DEFINE(suite, test, parameters, arguments)                             \
	static void suite##_##test parameters;                                         \
	static void _##suite##_##test##_wrapper(void *fixture __maybe_unused)          \
	{                                                                              \
		suite##_##test arguments;                                              \
	}                                                                              \
	struct ztest_unit_test_stats z_ztest_unit_test_stats_##suite##_##test;         \
	static const STRUCT_SECTION_ITERABLE(ztest_unit_test,                          \
					     z_ztest_unit_test__##suite##__##test) = { \
		#suite, #test, _##suite##_##test##_wrapper, 0,                         \
		&z_ztest_unit_test_stats_##suite##_##test};                            \
	static void suite##_##test parameters

#define ZTEST(suite, test) Z_ZTEST_DEFINE(suite, test, (void), ())
#define ZTEST_F(suite, test)                                                           \
	Z_ZTEST_DEFINE(suite, test, (struct suite##_fixture * fixture __maybe_unused), \
		       ((struct suite##_fixture *)fixture))

/* There is no user mode, so these are ordinary tests. */
#define ZTEST_USER(suite, test)   ZTEST(suite, test)
#define ZTEST_USER_F(suite, test) ZTEST_F(suite, test)

#define Z_ZTEST_EXPECT(suite, test, result)                                             \
	static const STRUCT_SECTION_ITERABLE(ztest_expected_result_entry,               \
					     z_ztest_expected_result_##suite##test) = { \
		#suite, #test, result}

#define ZTEST_EXPECT_FAIL(suite, test) Z_ZTEST_EXPECT(suite, test, ZTEST_EXPECTED_RESULT_FAIL)
#define ZTEST_EXPECT_SKIP(suite, test) Z_ZTEST_EXPECT(suite, test, ZTEST_EXPECTED_RESULT_SKIP)

#define ZTEST_RULE(name, before_each, after_each)             \
	static const STRUCT_SECTION_ITERABLE(ztest_test_rule, \
					     z_ztest_test_rule_##name) = {before_each, after_each}
