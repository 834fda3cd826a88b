/* What the zassert, zexpect and zassume macros call. */

#include "ztest/internal.h"

static void act_on_failed_check(enum z_ztest_check_kind kind)
{
	switch (kind) {
	case Z_ZTEST_ASSERTION:
		ztest_test_fail();
		break;
	case Z_ZTEST_EXPECTATION:
		z_ztest_fail_and_continue();
		break;
	case Z_ZTEST_ASSUMPTION:
		z_ztest_run.failed |= IS_ENABLED(CONFIG_ZTEST_FAIL_ON_ASSUME);
		ztest_test_skip();
		break;
	}
}

void z_ztest_check(enum z_ztest_check_kind kind, bool holds, const char *reason, const char *file,
		   int line, const char *function, const char *format, ...)
{
	static const char *const kind_names[] = {
		[Z_ZTEST_ASSERTION] = "Assertion",
		[Z_ZTEST_EXPECTATION] = "Expectation",
		[Z_ZTEST_ASSUMPTION] = "Assumption",
	};

	if (holds) {
		return;
	}

	printk("\n    %s failed at %s:%d: %s: ", kind_names[kind], file, line, function);
	if (format == NULL) {
		printk("%s\n", reason);
	} else {
		va_list arguments;

		printk("(%s)\n", reason);
		va_start(arguments, format);
		vprintk(format, arguments);
		va_end(arguments);
	}
	printk("\n");
	act_on_failed_check(kind);
}
