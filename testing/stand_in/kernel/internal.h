/* What the kernel offers to the boards and to ztest. */

#pragma once

#include <zephyr/kernel.h>

void z_print_boot_banner(void);

/* Calls entry on the caller's stack, until it returns or calls z_thread_abort(). */
void z_thread_run(const char *name, void (*entry)(void *argument), void *argument);
FUNC_NORETURN void z_thread_abort(void);
const void *z_thread_id(void);
const char *z_thread_name(void);

/* Returns only if the application's handler accepts the error; the thread must then be aborted. */
void z_fatal_error(unsigned int reason, const struct arch_esf *esf);

void z_random_seed(uint32_t seed);
