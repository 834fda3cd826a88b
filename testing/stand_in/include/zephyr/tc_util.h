/* The lines that every test prints, whether or not it uses ztest. */

#pragma once

#include <zephyr/kernel.h>

#ifdef CONFIG_ARCH_POSIX
#include <posix_board_if.h>
#endif

#define TC_PASS 0
#define TC_FAIL 1
#define TC_SKIP 2

#define PRINT_DATA(...) printk(__VA_ARGS__)

#define PRINT_LINE printk("===================================================================\n")

#if defined(CONFIG_ZTEST) && !defined(CONFIG_ZTEST_VERBOSE_OUTPUT)
#define TC_PRINT(...) (void)(0 && (printk(__VA_ARGS__), 0))
#else
#define TC_PRINT(...) printk(__VA_ARGS__)
#endif

#define TC_START(name)        TC_PRINT("START - %s\n", name)
#define TC_ERROR(format, ...) printk("FAIL - %s@%d. " format, __func__, __LINE__, ##__VA_ARGS__)

static inline const char *TC_RESULT_TO_STR(int result)
{
	return result == TC_PASS ? "PASS" : result == TC_SKIP ? "SKIP" : "FAIL";
}

static inline void TC_END_REPORT(int result)
{
	PRINT_LINE;
#ifdef TC_RUNID
	printk("RunID: %s\n", STRINGIFY(TC_RUNID));
#endif
	printk("PROJECT EXECUTION %s\n", result == TC_PASS ? "SUCCESSFUL" : "FAILED");
#ifdef CONFIG_ARCH_POSIX
	posix_exit(result);
#endif
}
