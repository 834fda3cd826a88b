#pragma once

void z_nrf51_reset(void);
void z_nrf51_hard_fault(void);
void z_nrf51_supervisor_call(void);

void z_nrf51_timer_init(void);

void z_nrf51_console_init(void);

void z_nrf51_uart_init(void);
void z_nrf51_uart_put(char c);

void z_nrf51_rtt_init(void);
void z_nrf51_rtt_put(char c);
