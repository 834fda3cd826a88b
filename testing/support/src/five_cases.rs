//! An image whose second case crashes and whose fourth spins for ever.

use super::firmware::Firmware;
use super::runner::Outcome;

const CODE: &str = "ZTEST_SUITE(pump, NULL, NULL, NULL, NULL, NULL);
static volatile int *volatile bad_register = (int *)0xF0000001;
static volatile int primed;
__attribute__((noinline)) static void set_speed(void) { *bad_register = 50; primed = 0; }
__attribute__((noinline)) static void wait_for_flow(void) { while (!primed) {} }
ZTEST(pump, test_1) {}
ZTEST(pump, test_2) { set_speed(); printk(\"set\\n\"); }
ZTEST(pump, test_3) {}
ZTEST(pump, test_4) { wait_for_flow(); printk(\"flowing\\n\"); }
ZTEST(pump, test_5) {}";

pub fn five_cases() -> Firmware {
    Firmware::from_code("pump", CODE)
}

/// For a run with `--case-timeout`.
#[track_caller]
pub fn assert_all_five_are_right(outcome: &Outcome) {
    outcome.is(
        1,
        "test_1=pass, test_2=crash, test_3=pass, test_4=timeout, test_5=pass",
    );
    for (entry, function, line) in [(1, "set_speed", 5), (3, "wait_for_flow", 6)] {
        let message = &outcome.entries[entry].message;
        assert!(
            message.contains(&format!(" in {function}() at "))
                && message.ends_with(&format!("/app/src/main.c:{line}")),
            "{}",
            outcome.said
        );
    }
}
