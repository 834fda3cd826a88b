#include "kernel/board.h"
#include "kernel/internal.h"
#include "kernel/os_log.h"

static const char *describe_reason(unsigned int reason)
{
	static const char *const descriptions[] = {
		[K_ERR_CPU_EXCEPTION] = "CPU exception",
		[K_ERR_SPURIOUS_IRQ] = "Unhandled interrupt",
		[K_ERR_STACK_CHK_FAIL] = "Stack overflow",
		[K_ERR_KERNEL_OOPS] = "Kernel oops",
		[K_ERR_KERNEL_PANIC] = "Kernel panic",
	};

	return reason < ARRAY_SIZE(descriptions) ? descriptions[reason] : "Unknown error";
}

void k_fatal_halt(unsigned int reason)
{
	ARG_UNUSED(reason);
	z_board_halt();
}

#ifndef CONFIG_ZTEST_FATAL_HOOK
__weak void k_sys_fatal_error_handler(unsigned int reason, const struct arch_esf *esf)
{
	ARG_UNUSED(esf);
	LOG_ERR("Halting system");
	k_fatal_halt(reason);
}
#endif

void z_fatal_error(unsigned int reason, const struct arch_esf *esf)
{
	LOG_ERR(">>> ZEPHYR FATAL ERROR %u: %s on CPU 0", reason, describe_reason(reason));
	LOG_ERR("Current thread: %p (%s)", z_thread_id(), z_thread_name());
	k_sys_fatal_error_handler(reason, esf);
}

#ifndef CONFIG_ARM
void z_fatal_error_at(unsigned int reason, const char *file, int line)
{
	printk("@ %s:%d\n", file, line);
	z_fatal_error(reason, NULL);
	z_thread_abort();
}
#endif
