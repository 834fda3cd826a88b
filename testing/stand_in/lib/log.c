/* Logging, always immediate, in Zephyr's minimal or full layout. */

#include <string.h>

#include <zephyr/kernel.h>
#include <zephyr/logging/log.h>

#include "kernel/board.h"

#define COLOUR_RESET      "\x1b[0m"
#define HEXDUMP_ROW_BYTES 16

static const struct {
	char letter;
	const char *name;
	const char *colour;
} log_levels[] = {
	[LOG_LEVEL_ERR] = {'E', "err", "\x1b[1;31m"},
	[LOG_LEVEL_WRN] = {'W', "wrn", "\x1b[1;33m"},
	[LOG_LEVEL_INF] = {'I', "inf", COLOUR_RESET},
	[LOG_LEVEL_DBG] = {'D', "dbg", COLOUR_RESET},
};

static void begin_log_entry(const struct z_log_module *module, int level)
{
	if (IS_ENABLED(CONFIG_LOG_MODE_MINIMAL)) {
		printk("%c: ", log_levels[level].letter);
		return;
	}

	uint64_t uptime = z_board_uptime_us();
	unsigned int seconds = uptime / USEC_PER_SEC;
	unsigned int microseconds = uptime % USEC_PER_SEC;

	printk("[%02u:%02u:%02u.%03u,%03u] ", seconds / 3600, seconds / 60 % 60, seconds % 60,
	       microseconds / 1000, microseconds % 1000);
	printk("%s<%s> %s: ", log_levels[level].colour, log_levels[level].name, module->name);
}

static void end_log_entry(void)
{
	printk("%s\n", IS_ENABLED(CONFIG_LOG_MODE_MINIMAL) ? "" : COLOUR_RESET);
}

void z_log_message(const struct z_log_module *module, int level, const char *format, ...)
{
	va_list arguments;

	if (level > module->level) {
		return;
	}
	begin_log_entry(module, level);
	va_start(arguments, format);
	vprintk(format, arguments);
	va_end(arguments);
	end_log_entry();
}

static void print_hexdump_row(const uint8_t *bytes, size_t length)
{
	for (size_t i = 0; i < HEXDUMP_ROW_BYTES; i++) {
		const char *gap = i == HEXDUMP_ROW_BYTES / 2 ? " " : "";

		if (i < length) {
			printk("%s%02x ", gap, bytes[i]);
		} else {
			printk("%s   ", gap);
		}
	}
	printk("|");
	for (size_t i = 0; i < HEXDUMP_ROW_BYTES; i++) {
		const char *gap = i == HEXDUMP_ROW_BYTES / 2 ? " " : "";
		uint8_t byte = i < length ? bytes[i] : ' ';

		printk("%s%c", gap, IN_RANGE(byte, ' ', '~') ? byte : '.');
	}
}

void z_log_hexdump(const struct z_log_module *module, int level, const void *data, size_t length,
		   const char *title)
{
	int prefix_width = strlen("[00:00:00.000,000] <inf> : ") + strlen(module->name);

	if (level > module->level) {
		return;
	}
	begin_log_entry(module, level);
	printk("%s", title);
	for (size_t offset = 0; offset < length; offset += HEXDUMP_ROW_BYTES) {
		printk("\n%*s", IS_ENABLED(CONFIG_LOG_MODE_MINIMAL) ? 0 : prefix_width, "");
		print_hexdump_row((const uint8_t *)data + offset, length - offset);
	}
	end_log_entry();
}
