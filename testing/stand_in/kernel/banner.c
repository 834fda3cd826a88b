#include "kernel/internal.h"

void z_print_boot_banner(void)
{
	if (IS_ENABLED(CONFIG_BOOT_BANNER)) {
		printk("*** Booting Zephyr OS build stand-in (not a real Zephyr) ***\n");
	}
}
