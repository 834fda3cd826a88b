#pragma once

#include <stdbool.h>

void z_native_console_init(void);
void z_native_time_init(void);

/* Opens a pty, announces it on stdout and returns its master side. */
int z_native_pty_open(const char *uart_name);
bool z_native_pty_has_reader(int master);
