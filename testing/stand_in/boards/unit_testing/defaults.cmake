# Zephyr 4.x says this too, although the program runs on the host.
set_option(ARCH [["x86"]])
set_option(BOOT_BANNER n)
set_option(SOC [["unit_testing"]])
