#include <zephyr/sys/util.h>

#include "boards/nrf51/internal.h"
#include "boards/nrf51/registers.h"

/* Wired to the micro:bit's USB interface chip. */
#define TX_PIN 24

void z_nrf51_uart_init(void)
{
	GPIO_OUTSET = BIT(TX_PIN);
	GPIO_DIRSET = BIT(TX_PIN);
	UART0_PSELTXD = TX_PIN;
	UART0_BAUDRATE = UART_BAUD_115200;
	UART0_ENABLE = UART_ENABLED;
	UART0_TASKS_STARTTX = 1;
}

void z_nrf51_uart_put(char c)
{
	UART0_EVENTS_TXDRDY = 0;
	UART0_TXD = (uint8_t)c;
	while (!UART0_EVENTS_TXDRDY) {
	}
}
