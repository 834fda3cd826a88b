#pragma once

#include <stdarg.h>

struct z_format_sink {
	void (*put)(struct z_format_sink *sink, char c);
};

/* printf() without floating point. newlib-nano's own lacks %zu and %llu, and needs a heap. */
void z_format(struct z_format_sink *sink, const char *format, va_list arguments);
