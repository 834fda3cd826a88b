/* The console: stdout, or a UART on a pty of its own. */

#include <stdio.h>
#include <unistd.h>

#include <zephyr/kernel.h>

#include "boards/native_sim/command_line.h"
#include "boards/native_sim/internal.h"
#include "kernel/board.h"

#define NO_PTY               (-1)
#define READER_POLL_INTERVAL K_MSEC(100)

static int uart_pty = NO_PTY;

void z_native_console_init(void)
{
#ifdef CONFIG_SERIAL
	if (!z_command_line.serial_on_stdout) {
		uart_pty = z_native_pty_open("uart");
	}
#endif
}

static void put_on_pty(char c)
{
	while (z_command_line.serial_waits_for_reader && !z_native_pty_has_reader(uart_pty)) {
		k_sleep(READER_POLL_INTERVAL);
	}

	/* As on a wire, what the other end is too slow to take is lost. */
	ssize_t written = write(uart_pty, &c, 1);

	ARG_UNUSED(written);
}

static void put_on_uart(char c)
{
	if (uart_pty == NO_PTY) {
		putchar(c);
	} else {
		put_on_pty(c);
	}
}

/* A UART ends its lines with CRLF; Zephyr's plain stdout console drops every CR. */
void z_board_console_put(char c)
{
	if (IS_ENABLED(CONFIG_UART_CONSOLE)) {
		if (c == '\n') {
			put_on_uart('\r');
		}
		put_on_uart(c);
	} else if (c != '\r') {
		putchar(c);
	}
}
