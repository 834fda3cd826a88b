#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zephyr/ztest.h>

#include "generated.h"
#include "library.h"

ZTEST_SUITE(attributes, NULL, NULL, NULL, NULL, NULL);

ZTEST(attributes, test_defines_reach_dependents_unchanged)
{
	zassert_ok(strcmp(TEXT, "a; \"b\" $c"), "%s", TEXT);
}

ZTEST(attributes, test_copts_stay_private)
{
	zassert_equal(library_private_value(), 3);
#ifdef PRIVATE
	ztest_test_fail();
#endif
}

ZTEST(attributes, test_generated_header_is_found)
{
	zassert_equal(GENERATED, 42);
}

ZTEST(attributes, test_file_names_are_relative_to_the_workspace)
{
	const char *header = library_header_path();

	zassert_ok(strcmp(__FILE__, "attributes/main.c"), "%s", __FILE__);
	zassert_ok(strcmp(header, "attributes/include/library.h"), "%s", header);
}

ZTEST(attributes, test_board_conf_overrides_prj_conf)
{
	zassert_equal(CONFIG_SYS_CLOCK_TICKS_PER_SEC, 200);
}

ZTEST(attributes, test_extra_conf_comes_last)
{
	zassert_equal(CONFIG_MAIN_STACK_SIZE, 4096);
}

ZTEST(attributes, test_cmake_gets_its_arguments)
{
	zassert_equal(CONFIG_LOG_DEFAULT_LEVEL, 2);
	zassert_equal(FROM_FLAG, 7);
}

ZTEST(attributes, test_env_names_the_data_file)
{
	FILE *greeting = fopen(getenv("GREETING_FILE"), "r");

	zassert_not_null(greeting);
	zassert_equal(fgetc(greeting), 'h');
	fclose(greeting);
}
