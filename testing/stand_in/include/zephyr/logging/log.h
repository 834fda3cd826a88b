#pragma once

#include <zephyr/sys/util.h>

#define LOG_LEVEL_NONE 0
#define LOG_LEVEL_ERR  1
#define LOG_LEVEL_WRN  2
#define LOG_LEVEL_INF  3
#define LOG_LEVEL_DBG  4

struct z_log_module {
	const char *name;
	int level;
};

Z_BEGIN_C_LINKAGE

__printf_like(3, 4) void z_log_message(const struct z_log_module *module, int level,
				       const char *format, ...);
void z_log_hexdump(const struct z_log_module *module, int level, const void *data, size_t length,
		   const char *title);

Z_END_C_LINKAGE

#ifdef CONFIG_LOG
#define Z_LOG_MODULE_LEVEL(...) Z_ARGUMENTS_OR(CONFIG_LOG_DEFAULT_LEVEL, __VA_ARGS__)
#else
#define Z_LOG_MODULE_LEVEL(...) LOG_LEVEL_NONE
#endif

#define LOG_MODULE_REGISTER(name, ...)                                        \
	static const struct z_log_module z_this_log_module __maybe_unused = { \
		#name, Z_LOG_MODULE_LEVEL(__VA_ARGS__)}
#define LOG_MODULE_DECLARE(...) LOG_MODULE_REGISTER(__VA_ARGS__)

#define LOG_ERR(...) z_log_message(&z_this_log_module, LOG_LEVEL_ERR, __VA_ARGS__)
#define LOG_WRN(...) z_log_message(&z_this_log_module, LOG_LEVEL_WRN, __VA_ARGS__)
#define LOG_INF(...) z_log_message(&z_this_log_module, LOG_LEVEL_INF, __VA_ARGS__)
#define LOG_DBG(...) z_log_message(&z_this_log_module, LOG_LEVEL_DBG, __VA_ARGS__)

#define LOG_HEXDUMP_ERR(...) z_log_hexdump(&z_this_log_module, LOG_LEVEL_ERR, __VA_ARGS__)
#define LOG_HEXDUMP_WRN(...) z_log_hexdump(&z_this_log_module, LOG_LEVEL_WRN, __VA_ARGS__)
#define LOG_HEXDUMP_INF(...) z_log_hexdump(&z_this_log_module, LOG_LEVEL_INF, __VA_ARGS__)
#define LOG_HEXDUMP_DBG(...) z_log_hexdump(&z_this_log_module, LOG_LEVEL_DBG, __VA_ARGS__)
