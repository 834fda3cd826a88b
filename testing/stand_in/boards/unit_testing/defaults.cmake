set_option(ARCH [["unit"]])
set_option(BOOT_BANNER n)
set_option(SOC [["unit_testing"]])
