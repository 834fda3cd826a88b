/* How the program starts, restarts and ends. */

#include <posix_board_if.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <zephyr/sys/reboot.h>

#include "boards/native_sim/command_line.h"
#include "boards/native_sim/internal.h"
#include "kernel/board.h"
#include "kernel/internal.h"

/* The linker's name for the application's main(). */
int __real_main(void);

static char **program_arguments;

int __wrap_main(int argc, char **argv)
{
	program_arguments = argv;
	setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
	z_command_line_parse(argc, argv);
	z_random_seed(z_command_line.random_seed);
	z_native_time_init();
	z_native_console_init();
	z_print_boot_banner();

	__real_main();
	for (;;) {
		z_board_wait_until(Z_BOARD_NEVER);
	}
}

void posix_exit(int status)
{
	exit(status);
}

void z_board_halt(void)
{
	fflush(stdout);
	fprintf(stderr, "Exiting due to fatal error\n");
	exit(1);
}

void sys_reboot(int type)
{
	ARG_UNUSED(type);
	fflush(stdout);
	execv("/proc/self/exe", program_arguments);
	perror("cannot restart the program");
	exit(1);
}
