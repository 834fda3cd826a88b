/* Which suites and tests run. Only native_sim has a command line to choose them with. */

#include "ztest/internal.h"

#ifdef CONFIG_ARCH_POSIX
#include "boards/native_sim/command_line.h"

static bool spells(const char *text, size_t length, const char *name)
{
	return strlen(name) == length && strncmp(text, name, length) == 0;
}

/* An entry is suite::test or suite::*. A NULL test stands for any test of the suite. */
static bool entry_matches(const char *entry, size_t length, const char *suite, const char *test)
{
	const char *separator = memmem(entry, length, "::", 2);

	if (separator == NULL || !spells(entry, separator - entry, suite)) {
		return false;
	}

	const char *wanted = separator + 2;
	size_t wanted_length = entry + length - wanted;

	return test == NULL || spells(wanted, wanted_length, "*") ||
	       spells(wanted, wanted_length, test);
}

static bool is_selected(const char *suite, const char *test)
{
	const char *entry = z_command_line.selected_tests;

	if (entry == NULL) {
		return true;
	}
	while (*entry != '\0') {
		size_t length = strcspn(entry, ",");

		if (entry_matches(entry, length, suite, test)) {
			return true;
		}
		entry += length + (entry[length] == ',');
	}
	return false;
}

bool z_ztest_list_requested(void)
{
	return z_command_line.list_tests;
}
#else
static bool is_selected(const char *suite, const char *test)
{
	ARG_UNUSED(suite);
	ARG_UNUSED(test);
	return true;
}

bool z_ztest_list_requested(void)
{
	return false;
}
#endif

bool z_ztest_suite_is_selected(const char *suite)
{
	return is_selected(suite, NULL);
}

/* A debugger may stop in these two and force the answer, so each must remain an ordinary call. */
__attribute__((noipa)) bool z_ztest_should_suite_run(const void *state,
						     const struct ztest_suite_node *suite)
{
	return is_selected(suite->name, NULL) &&
	       (suite->predicate == NULL || suite->predicate(state));
}

__attribute__((noipa)) bool z_ztest_should_test_run(const char *suite, const char *test)
{
	return is_selected(suite, test);
}
