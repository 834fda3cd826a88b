#include <zephyr/toolchain.h>

#include "boards/nrf51/internal.h"
#include "kernel/board.h"

void z_nrf51_console_init(void)
{
#ifdef CONFIG_RTT_CONSOLE
	z_nrf51_rtt_init();
#endif
#ifdef CONFIG_UART_CONSOLE
	z_nrf51_uart_init();
#endif
}

static void put_byte(char c __maybe_unused)
{
#if defined(CONFIG_RTT_CONSOLE)
	z_nrf51_rtt_put(c);
#elif defined(CONFIG_UART_CONSOLE)
	z_nrf51_uart_put(c);
#endif
}

void z_board_console_put(char c)
{
	if (c == '\n') {
		put_byte('\r');
	}
	put_byte(c);
}

/* Where newlib sends printf(). */
int _write(int file, const char *bytes, int length)
{
	ARG_UNUSED(file);
	for (int i = 0; i < length; i++) {
		z_board_console_put(bytes[i]);
	}
	return length;
}
