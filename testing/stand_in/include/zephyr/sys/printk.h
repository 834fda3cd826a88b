#pragma once

#include <stdarg.h>
#include <stddef.h>

#include <zephyr/toolchain.h>

Z_BEGIN_C_LINKAGE

__printf_like(1, 2) void printk(const char *format, ...);
__printf_like(1, 0) void vprintk(const char *format, va_list arguments);
__printf_like(3, 4) int snprintk(char *buffer, size_t size, const char *format, ...);
__printf_like(3, 0) int vsnprintk(char *buffer, size_t size, const char *format, va_list arguments);

Z_END_C_LINKAGE
