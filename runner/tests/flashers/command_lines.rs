//! The exact commands of each tool that is driven directly.

use insta::assert_snapshot;

use crate::build::{Build, HEX, write};
use crate::lab::{Lab, sections};

/// A single image and a sysbuild, without and with erasing, and then `boards`.
fn calls(lab: &Lab, runner: &'static str, boards: &[(&str, &[&str])]) -> String {
    let (single, sysbuild) = (
        lab.build(Build::of(runner)),
        lab.sysbuild(Build::of(runner)),
    );
    let mut all = vec![
        ("one image", lab.flash(&single, &[])),
        ("one image, --erase", lab.flash(&single, &["--erase"])),
        ("sysbuild", lab.flash(&sysbuild, &[])),
        ("sysbuild, --erase", lab.flash(&sysbuild, &["--erase"])),
    ];
    all.push(match runner {
        "pyocd" | "nrfjprog" | "nrfutil" => {
            ("sysbuild, --recover", lab.flash(&sysbuild, &["--recover"]))
        }
        _ => ("--recover is refused", lab.refusal(&single, &["--recover"])),
    });
    for (title, arguments) in boards {
        let build = Build::of(runner).args(arguments);
        let is_sysbuild = title.starts_with("sysbuild");
        let dir = if is_sysbuild {
            lab.sysbuild(build)
        } else {
            lab.build(build)
        };
        all.push((title, lab.flash(&dir, &[])));
    }
    sections(all)
}

fn lab_with_jlink() -> Lab {
    let lab = Lab::new();
    // Not letters and digits alone, which would take zephyr-bazel's lock as well.
    lab.map("id: lab-1, probe_id: '1366:1015:000683-17'");
    lab
}

#[test]
fn openocd() {
    let boards: &[(&str, &[&str])] = &[
        (
            "commands of the board's",
            &[
                "--cmd-pre-init",
                "source [find interface/jlink.cfg]",
                "--cmd-pre-load=unlock",
                "--cmd-load",
                "own-load",
                "--cmd-reset-halt=halt",
                "--verify",
                "--cmd-post-verify",
                "atsamv gpnvm set 1",
                "--erase",
                "--cmd-erase=own-erase",
            ],
        ),
        (
            "commands for flashing replace the others",
            &["--cmd-pre-init=debugging", "--cmd-pre-init-flash=flashing"],
        ),
        (
            "an image for RAM",
            &[
                "--use-elf",
                "--config=board/own.cfg",
                "--no-halt",
                "--target-handle=_CHIPNAME.cpu0",
            ],
        ),
        (
            "a .bin at an alias of flash",
            &["--use-elf", "--file-type=bin", "--flash-address=0x0c000000"],
        ),
    ];
    assert_snapshot!(calls(&Lab::new(), "openocd", boards));
}

#[test]
fn jlink() {
    let boards: &[(&str, &[&str])] = &[
        (
            "options of the board's",
            &[
                "--iface=jtag",
                "--tool-opt=-jtagconf -1,-1 -autoconnect 1",
                "--loader=BankAddr=0x60000000&Loader=QSPI",
                "--reset-after-load",
                "--pre-script-cmd=connect",
            ],
        ),
        ("sysbuild, no reset", &["--no-reset"]),
    ];
    assert_snapshot!(calls(&lab_with_jlink(), "jlink", boards));
}

#[test]
fn pyocd() {
    let boards: &[(&str, &[&str])] = &[
        (
            "options of the board's",
            &[
                "--flash-opt=-O connect_mode=under-reset",
                "--flash-opt=--trust-crc",
                "--tool-opt=--pack=/a b/c.pack",
                "--daparg=limit_packets=1",
            ],
        ),
        (
            "sysbuild, a chip erase among the flash options",
            &["--flash-opt=-e=chip"],
        ),
    ];
    assert_snapshot!(calls(&Lab::new(), "pyocd", boards));
}

/// Adds images with data for the network core, UICR and external flash.
fn nordic_calls(runner: &'static str, external_config: &str) -> String {
    let lab = lab_with_jlink();
    let boards: &[(&str, &[&str])] = &[
        ("sysbuild, erase mode all", &["--erase-mode=all"]),
        (
            "pin reset",
            &[
                "--nrf-family=NRF52",
                "--pinreset",
                "--erase-mode=none",
                external_config,
            ],
        ),
    ];
    let usual = calls(&lab, runner, boards);
    let at = |upper: &str| format!(":02000004{upper}00\n{HEX}");

    let nrf52 = lab.build(Build::of(runner).args(&["--nrf-family=NRF52", external_config]));
    write(nrf52.join("zephyr/zephyr.hex"), at("1000") + &at("1200"));
    let nrf53 = lab.sysbuild(Build::of(runner).args(&["--nrf-family=NRF53"]));
    write(nrf53.join("mcuboot/zephyr/zephyr.hex"), at("0100"));
    let without_config = lab.refusal(&nrf52, &[]);
    write(nrf52.join("qspi.config"), "");
    let mut special = vec![
        ("external flash without its configuration", without_config),
        ("UICR and external flash", lab.flash(&nrf52, &[])),
        ("two cores, --erase", lab.flash(&nrf53, &["--erase"])),
        ("two cores, --recover", lab.flash(&nrf53, &["--recover"])),
    ];
    write(
        nrf53.join("mcuboot/zephyr/zephyr.hex"),
        at("0000") + &at("0100"),
    );
    special.push(("one file for two cores", lab.refusal(&nrf53, &[])));
    let nrf54h = lab.build(Build::of(runner).args(&["--nrf-family=NRF54H"]));
    special.push(("nRF54H", lab.refusal(&nrf54h, &[])));
    usual + &sections(special)
}

#[test]
fn nrfjprog() {
    assert_snapshot!(nordic_calls("nrfjprog", "--qspiini=/gone/qspi.config"));
}

#[test]
fn nrfutil() {
    assert_snapshot!(nordic_calls(
        "nrfutil",
        "--ext-mem-config-file=/gone/qspi.config"
    ));
}

#[test]
fn esptool_on_a_port_of_its_own() {
    let lab = Lab::new();
    lab.map("id: lab-1, runner_params: [--esp-device=/gone/ttyUSB7]");
    write(lab.path("build/zephyr/boot.bin"), "");
    write(lab.path("build/zephyr/table.bin"), "");
    let boards: &[(&str, &[&str])] = &[
        (
            "options of the board's",
            &[
                "--esp-flash-bootloader=/gone/build/zephyr/boot.bin",
                "--esp-boot-address=0x0",
                "--esp-flash-partition_table=table.bin",
                "--esp-baud-rate=460800",
                "--esp-flash-size=8MB",
                "--esp-no-stub",
                "--esp-encrypt",
                "--esp-no-progress",
                "--erase",
                "--reset-type=watchdog-reset",
            ],
        ),
        (
            "the image is the bootloader",
            &["--esp-flash-bootloader=/gone/build/zephyr/zephyr.bin"],
        ),
    ];
    assert_snapshot!(calls(&lab, "esp32", boards));
}

#[test]
fn the_console_is_closed_while_esptool_has_it() {
    let lab = Lab::new();
    let holds_port = r#"ls -l /proc/$PPID/fd | grep -qx ".* $(readlink "$LAB/uart")""#;
    lab.tool("esptool", &format!("! {holds_port}"));
    // A pty has no RTS, so a script plays the boot that follows it.
    let script = lab.tool("after-rts", &format!("{holds_port} && boot"));
    lab.map(&format!(
        "id: lab-1, post_flash_script: {}",
        script.display()
    ));
    let build = lab.build(Build::of("esp32").args(&["--esp-device=/gone/another-board"]));
    assert_snapshot!(lab.flash(&build, &["--erase"]));
}

#[test]
fn stm32cubeprogrammer() {
    let boards: &[(&str, &[&str])] = &[
        (
            "sysbuild, erase and an abbreviation",
            &["--erase", "--reset=sw", "--frequency=4000"],
        ),
        (
            "external flash",
            &[
                "--reset-type=core",
                "--tool-opt= mode=HOTPLUG ap=1",
                "--extload=MX25.stldr",
                "--download-address=0x70000000",
            ],
        ),
        (
            "an image for RAM",
            &[
                "--use-elf",
                "--start-address=0x34000000",
                "--conn-modifiers=mode=UR sn=another",
            ],
        ),
        (
            "the USB bootloader",
            &[
                "--port=usb1",
                "--download-modifiers=0x1",
                "--start-modifiers=noack",
            ],
        ),
    ];
    assert_snapshot!(calls(&Lab::new(), "stm32cubeprogrammer", boards));
}

#[test]
fn an_erase_that_would_lose_the_bootloaders_keys_is_left_to_west() {
    let lab = Lab::new();
    let build = lab.sysbuild(Build::of("nrfutil"));
    write(build.join("keyfile.json"), "{}");
    lab.flash(&build, &[]);
    let said = lab.refusal(&build, &["--erase"]);
    assert!(said.starts_with("writing keyfile.json"), "{said}");
}
