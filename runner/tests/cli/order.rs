//! The order in which images start.

use std::fs;

use test_support::runner::script;

use crate::twister_out::TwisterOut;

#[test]
fn the_images_that_look_long_start_first() {
    let mut out = TwisterOut::new("tests: {a: {}, b: {}, y.patient: {timeout: 600}, z.sleepy: {}}");
    let log = out.dir.path().join("started");
    for name in ["a", "b", "y.patient", "z.sleepy"] {
        let zephyr = out.list(name, "native_sim", "not run", "").join("zephyr");
        fs::create_dir_all(&zephyr).unwrap();
        let slowdown = if name == "z.sleepy" { "y" } else { "n" };
        let config = format!(
            "CONFIG_BOARD=\"native_sim\"\nCONFIG_NATIVE_SIM_SLOWDOWN_TO_REAL_TIME={slowdown}\n"
        );
        fs::write(zephyr.join(".config"), config).unwrap();
        // None ends before two have started, so the log begins with the two that got the first slots.
        let body = format!(
            "echo {name} >> {log}; until [ $(wc -l < {log}) -ge 2 ]; do sleep 0.01; done; echo PROJECT EXECUTION SUCCESSFUL",
            log = log.display()
        );
        script(&zephyr, "zephyr.exe", &body);
    }
    let run = out
        .run()
        .args("--jobs 2 --source-root")
        .arg(out.dir.path().join("src"));
    run.finish()
        .is(0, "a=pass, b=pass, y.patient=pass, z.sleepy=pass");
    let started = fs::read_to_string(log).unwrap();
    let mut first: Vec<_> = started.lines().take(2).collect();
    first.sort();
    assert_eq!(first, ["y.patient", "z.sleepy"]);
}
