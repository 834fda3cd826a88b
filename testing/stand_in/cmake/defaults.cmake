# Defaults that all boards share. A board's own defaults.cmake comes first, and so wins.

default_option(BOOT_BANNER y)
default_option(CONSOLE y)
# As in Zephyr 4.x, this is set even in a build that collects no coverage.
default_option(COVERAGE_DUMP y)
default_option(KERNEL_BIN_NAME [["zephyr"]])
default_option(PRINTK y)
default_option(SYS_CLOCK_HW_CYCLES_PER_SEC 1000000)
default_option(SYS_CLOCK_TICKS_PER_SEC 100)

if(CONFIG_TEST)
  default_option(ASSERT y)
  default_option(LOG y)
endif()

if(CONFIG_LOG)
  default_option(LOG_DEFAULT_LEVEL 3)
endif()

if(CONFIG_ZTEST)
  default_option(ZTEST_FAIL_ON_ASSUME y)
  default_option(ZTEST_SUMMARY y)
  default_option(ZTEST_VERBOSE_OUTPUT y)
  default_option(ZTEST_VERBOSE_SUMMARY y)
  default_option(ZTEST_VERIFY_RUN_ALL y)
endif()

if(CONFIG_ZTEST_SHUFFLE)
  default_option(ZTEST_SHUFFLE_SUITE_REPEAT_COUNT 3)
  default_option(ZTEST_SHUFFLE_TEST_REPEAT_COUNT 3)
endif()
