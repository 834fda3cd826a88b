#pragma once

#include <stdbool.h>
#include <stdint.h>

/* No field is spelled like its option, which debug information would then put in every image. */
struct z_command_line {
	bool real_time;
	uint64_t stop_time_us;
	uint32_t random_seed;

	bool list_tests;
	const char *selected_tests;

	bool serial_on_stdout;
	bool serial_waits_for_reader;
	bool serial_attach;
	const char *serial_attach_command;
};

extern struct z_command_line z_command_line;

/* Exits after -help, or if an argument is wrong. */
void z_command_line_parse(int argc, char **argv);
