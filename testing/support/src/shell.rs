//! A firmware that talks as Zephyr's shell does: a coloured prompt with no line end, and an echo.
//! Like that shell, it drops what is typed just after its first prompt.

use crate::firmware::Firmware;

/// It knows the commands `version`, `count` and `crash`.
pub fn firmware() -> Firmware {
    let code = r#"#include <string.h>
        #include <zephyr/kernel.h>
        #ifdef CONFIG_ARM
        #define UART(offset) (*(volatile unsigned *)(0x40002000 + (offset)))
        static void listen(void) { UART(0x000) = 1; } /* STARTRX */
        static char next_key(void) {
            while (!UART(0x108)) k_msleep(1); /* RXDRDY */
            UART(0x108) = 0;
            return UART(0x518); /* RXD */
        }
        #else
        #include <stdio.h>
        static void listen(void) {}
        static char next_key(void) { fflush(stdout); return getchar(); }
        #endif
        int main(void) {
            listen();
            for (int count = 0, is_first = 1;; is_first = 0) {
                char line[64] = "";
                printk("\033[1;32muart:~$ \033[m");
                if (is_first) next_key();
                for (int at = 0, key; (key = next_key()) != '\n' && at < 63; at++) printk("%c", line[at] = key);
                printk("\n");
                if (!strcmp(line, "version")) printk("Zephyr version 4.2\n");
                else if (!strcmp(line, "count")) printk("count: %d\n", ++count);
                else if (!strcmp(line, "crash")) k_panic();
                else if (*line) printk("%s: command not found\n", line);
            }
        }"#;
    Firmware::from_file("shell", "main.c", code)
        .define("CONFIG_ZTEST=n")
        .define("CONFIG_LOG=y")
}

/// For `shell_commands` or its file. The last answer is right only if all came in order.
pub const COMMANDS: &str = r#"[{command: version, expected: "Zephyr version .*"}, {command: count}, {command: count, expected: "count: 2"}]"#;
