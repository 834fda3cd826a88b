#include <zephyr/sys/printk.h>
#include <zephyr/sys/util.h>

#include "kernel/board.h"
#include "lib/os/format.h"

struct buffer_sink {
	struct z_format_sink sink;
	char *buffer;
	size_t size;
	size_t length;
};

static void put_on_console(struct z_format_sink *sink, char c)
{
	ARG_UNUSED(sink);
	z_board_console_put(c);
}

static void put_in_buffer(struct z_format_sink *sink, char c)
{
	struct buffer_sink *target = CONTAINER_OF(sink, struct buffer_sink, sink);

	if (target->length < target->size) {
		target->buffer[target->length] = c;
	}
	target->length++;
}

void vprintk(const char *format, va_list arguments)
{
	struct z_format_sink console = {put_on_console};

	z_format(&console, format, arguments);
}

void printk(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vprintk(format, arguments);
	va_end(arguments);
}

int vsnprintk(char *buffer, size_t size, const char *format, va_list arguments)
{
	struct buffer_sink target = {.sink = {put_in_buffer}, .buffer = buffer, .size = size};

	z_format(&target.sink, format, arguments);
	if (size > 0) {
		buffer[MIN(target.length, size - 1)] = '\0';
	}
	return target.length;
}

int snprintk(char *buffer, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintk(buffer, size, format, arguments);
	va_end(arguments);
	return length;
}
