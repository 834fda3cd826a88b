#include <zephyr/ztest.h>

ZTEST_SUITE(minimal, NULL, NULL, NULL, NULL, NULL);

ZTEST(minimal, test_is_configured)
{
	zassert_true(IS_ENABLED(CONFIG_ZTEST), "a package without prj.conf still gets ztest");
}
