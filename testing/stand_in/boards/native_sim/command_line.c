#include "boards/native_sim/command_line.h"

#include <cmdline.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zephyr/kernel.h>

#include "kernel/board.h"

struct option {
	const char *name;
	/* NULL for a switch. */
	const char *value_name;
	/* Returns whether the value was valid. */
	bool (*parse)(const char *value);
	/* Set to `switched_to` when the option is given. */
	bool *flag;
	bool switched_to;
	const char *help;
};

struct z_command_line z_command_line = {
	.real_time = IS_ENABLED(CONFIG_NATIVE_SIM_SLOWDOWN_TO_REAL_TIME),
	.stop_time_us = Z_BOARD_NEVER,
	.serial_attach_command = "xterm -e screen %s &",
};

static int test_argument_count;
static char **test_arguments;

static bool parse_stop_time(const char *value)
{
	char *end;
	double microseconds = strtod(value, &end) * USEC_PER_SEC;

	if (end == value || *end != '\0' || !(microseconds >= 0)) {
		return false;
	}
	z_command_line.stop_time_us =
		microseconds < (double)Z_BOARD_NEVER ? (uint64_t)microseconds : Z_BOARD_NEVER;
	return true;
}

__maybe_unused static bool parse_seed(const char *value)
{
	char *end;

	z_command_line.random_seed = strtoull(value, &end, 0);
	return end != value && *end == '\0';
}

__maybe_unused static bool parse_selected_tests(const char *value)
{
	z_command_line.selected_tests = value;
	return true;
}

__maybe_unused static bool parse_attach_command(const char *value)
{
	z_command_line.serial_attach_command = value;
	z_command_line.serial_attach = true;
	return true;
}

#define SWITCH(option_name, field, value, text)                                           \
	{                                                                                 \
		.name = option_name, .flag = &z_command_line.field, .switched_to = value, \
		.help = text                                                              \
	}
#define VALUE(option_name, placeholder, parser, text)                                         \
	{                                                                                     \
		.name = option_name, .value_name = placeholder, .parse = parser, .help = text \
	}

static const struct option options[] = {
	SWITCH("rt", real_time, true, "Keep simulated time in step with the wall clock"),
	SWITCH("no-rt", real_time, false, "Let simulated time run as fast as it can"),
	VALUE("stop_at", "time", parse_stop_time, "Stop after this many simulated seconds"),
#ifdef CONFIG_FAKE_ENTROPY_NATIVE_SIM
	VALUE("seed", "r_seed", parse_seed, "Seed the random numbers"),
#endif
#ifdef CONFIG_ZTEST
	SWITCH("list", list_tests, true, "Print the names of the tests and run none"),
	VALUE("test", "suite::test", parse_selected_tests,
	      "Run only these, separated by commas; * stands for all tests of a suite"),
#endif
#ifdef CONFIG_SERIAL
	SWITCH("attach_uart", serial_attach, true, "Run the attach command on the UART's pty"),
	VALUE("attach_uart_cmd", "\"cmd\"", parse_attach_command,
	      "The attach command, with %s for the pty's path"),
#endif
#if defined(CONFIG_UART_NATIVE_PTY) || defined(CONFIG_UART_NATIVE_WAIT_PTS_READY_ENABLE)
	SWITCH("wait_uart", serial_waits_for_reader, true, "Hold output until the pty is opened"),
#endif
#ifdef CONFIG_UART_NATIVE_PTY
	SWITCH("uart_stdinout", serial_on_stdout, true, "Put the UART on stdout, not on a pty"),
#endif
};

static void print_usage(void)
{
	printf("[-h] [--help]");
	ARRAY_FOR_EACH(options, i) {
		if (options[i].value_name == NULL) {
			printf(" [-%s]", options[i].name);
		} else {
			printf(" [-%s=<%s>]", options[i].name, options[i].value_name);
		}
	}
	printf(" [-testargs <arg>...]\n");
}

static void print_help(void)
{
	print_usage();
	printf("\n");
	ARRAY_FOR_EACH(options, i) {
		printf(" -%-16s %s\n", options[i].name, options[i].help);
	}
	printf(" -%-16s %s\n", "testargs", "Leave the remaining arguments to the test");
}

static const struct option *find_option(const char *name, size_t length)
{
	ARRAY_FOR_EACH(options, i) {
		if (strlen(options[i].name) == length &&
		    strncmp(options[i].name, name, length) == 0) {
			return &options[i];
		}
	}
	return NULL;
}

static void apply_option(const char *argument, const char *without_dashes)
{
	const char *name_end = strchrnul(without_dashes, '=');
	const struct option *option = find_option(without_dashes, name_end - without_dashes);
	bool has_value = *name_end == '=';

	if (option == NULL || (option->flag != NULL && has_value)) {
		print_usage();
		fprintf(stderr,
			"Incorrect option '%s'. Did you misspell it? Is that feature supported in "
			"this build?\n",
			argument);
		exit(1);
	} else if (option->flag != NULL) {
		*option->flag = option->switched_to;
	} else if (!has_value || name_end[1] == '\0') {
		fprintf(stderr,
			"Incorrect option syntax '%s'. The value should follow the options. For "
			"example --ratio=3\n",
			argument);
		exit(1);
	} else if (!option->parse(name_end + 1)) {
		fprintf(stderr,
			"Error reading value of %s '%s'. Use --help for usage information\n",
			option->name, name_end + 1);
		exit(1);
	}
}

void z_command_line_parse(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		size_t dashes = MIN(strspn(argv[i], "-"), 2);
		const char *name = argv[i] + dashes;

		if (strcmp(name, "testargs") == 0) {
			test_argument_count = argc - (i + 1);
			test_arguments = &argv[i + 1];
			return;
		}
		if (strcmp(name, "h") == 0 || strcmp(name, "help") == 0 || strcmp(name, "?") == 0) {
			print_help();
			exit(0);
		}
		apply_option(argv[i], name);
	}
}

void native_get_test_cmd_line_args(int *argc, char ***argv)
{
	*argc = test_argument_count;
	*argv = test_arguments;
}
