#pragma once

#include <zephyr/toolchain.h>

enum k_fatal_error_reason {
	K_ERR_CPU_EXCEPTION,
	K_ERR_SPURIOUS_IRQ,
	K_ERR_STACK_CHK_FAIL,
	K_ERR_KERNEL_OOPS,
	K_ERR_KERNEL_PANIC,
};

/* The registers at the time of a fault; on the host there are none, and the pointer is NULL. */
struct arch_esf;
typedef struct arch_esf z_arch_esf_t;

Z_BEGIN_C_LINKAGE

/* Halts, unless the application defines its own. If that returns, the running test ends. */
void k_sys_fatal_error_handler(unsigned int reason, const struct arch_esf *esf);

FUNC_NORETURN void k_fatal_halt(unsigned int reason);

#ifdef CONFIG_ARM
/* A supervisor call makes the core stack the caller's registers, as a fault would. */
#define Z_RAISE_FATAL_ERROR(reason)                                                        \
	do {                                                                               \
		__asm__ volatile("movs r0, %0\n\tsvc 2" : : "I"(reason) : "r0", "memory"); \
		CODE_UNREACHABLE;                                                          \
	} while (0)
#else
FUNC_NORETURN void z_fatal_error_at(unsigned int reason, const char *file, int line);
#define Z_RAISE_FATAL_ERROR(reason) z_fatal_error_at(reason, __FILE__, __LINE__)
#endif

Z_END_C_LINKAGE

#define k_oops()  Z_RAISE_FATAL_ERROR(K_ERR_KERNEL_OOPS)
#define k_panic() Z_RAISE_FATAL_ERROR(K_ERR_KERNEL_PANIC)
