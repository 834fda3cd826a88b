//! Ten common boards, each plugged in alone and run with no configuration.
//!
//! The runners' arguments are those of each board's `board.cmake` in Zephyr 4.2.99.

use std::fs;
use std::time::Duration;

use insta::assert_snapshot;

use crate::build::{Build, write};
use crate::lab::{Lab, sections};
use crate::usb_host::Interface::{Acm, Other, UsbSerial};
use crate::usb_host::{Device, Interface, UsbHost};

const STORAGE: Interface = Other(8, "Mass storage");
const OPENOCD_DEFAULTS: &[&str] = &[
    "--cmd-load",
    "flash write_image erase",
    "--cmd-verify",
    "verify_image",
];

struct Kit {
    name: &'static str,
    usb: Device,
    console: &'static str,
    build: Build,
}

fn jlink(product_id: u16, serial: &'static str, interfaces: &'static [Interface]) -> Device {
    Device {
        vendor_id: 0x1366,
        product_id,
        product: "J-Link",
        serial,
        interfaces,
    }
}

fn st_link(serial: &'static str) -> Device {
    Device {
        vendor_id: 0x0483,
        product_id: 0x374b,
        product: "STM32 STLink",
        serial,
        interfaces: &[Other(0xff, "ST-Link Debug"), STORAGE, Acm],
    }
}

fn cp2102(serial: &'static str) -> Device {
    Device {
        vendor_id: 0x10c4,
        product_id: 0xea60,
        product: "CP2102N USB to UART Bridge Controller",
        serial,
        interfaces: &[UsbSerial],
    }
}

fn build_for(soc: &str, runner: &'static str, arguments: &[&str]) -> Build {
    let config = format!("CONFIG_FLASH_LOAD_OFFSET=0\nCONFIG_SOC=\"{soc}\"");
    Build::bare(runner).args(arguments).config(&config)
}

fn esp32_build(soc: &str, address: &str, frequency: &str) -> Build {
    let arguments = [
        "--esp-idf-path=/gone/hal/espressif",
        &format!("--esp-app-address={address}"),
        "--esp-flash-size=4MB",
        &format!("--esp-flash-freq={frequency}"),
        "--esp-flash-mode=dio",
        "--esp-monitor-baud=115200",
    ];
    build_for(soc, "esp32", &arguments)
}

fn kits() -> [Kit; 10] {
    const TWO_PORTS: &[Interface] = &[Acm, Acm, Other(0xff, "BULK interface"), STORAGE];
    let qspi = ["--ext-mem-config-file=/gone/support/qspi_nrfutil_config.json"];
    let stm32 = ["--port=swd", "--reset-mode=hw"];
    [
        Kit {
            name: "nrf52840dk",
            usb: jlink(0x1051, "001050200001", TWO_PORTS),
            console: "ttyACM0",
            build: build_for("nrf52840", "nrfutil", &qspi)
                .also("jlink", &["--device=nRF52840_xxAA", "--speed=4000"]),
        },
        Kit {
            name: "nrf5340dk",
            usb: jlink(0x1061, "001050000002", TWO_PORTS),
            console: "ttyACM1",
            build: build_for("nrf5340", "nrfutil", &qspi)
                .also("jlink", &["--device=nrf5340_xxaa_app", "--speed=4000"]),
        },
        Kit {
            name: "nrf54l15dk",
            usb: jlink(0x1069, "001057700003", TWO_PORTS),
            console: "ttyACM1",
            build: build_for("nrf54l15", "nrfutil", &[])
                .also("jlink", &["--device=nRF54L15_M33", "--speed=4000"]),
        },
        Kit {
            name: "nucleo_f401re",
            usb: st_link("066BFF535550755187240004"),
            console: "ttyACM0",
            build: build_for("stm32f401xe", "stm32cubeprogrammer", &stm32)
                .also("jlink", &["--device=STM32F401RE", "--speed=4000"]),
        },
        Kit {
            name: "nucleo_h743zi",
            usb: st_link("066BFF535550755187240005"),
            console: "ttyACM0",
            build: build_for("stm32h743xx", "stm32cubeprogrammer", &stm32)
                .also("jlink", &["--device=STM32H743ZI", "--speed=4000"])
                .also("pyocd", &["--target=stm32h743zitx"]),
        },
        Kit {
            name: "frdm_k64f",
            usb: Device {
                vendor_id: 0x0d28,
                product_id: 0x0204,
                product: "DAPLink CMSIS-DAP",
                serial: "0240000032044e4500257009997b00386781000097960006",
                interfaces: &[STORAGE, Acm, Other(3, "CMSIS-DAP")],
            },
            console: "ttyACM0",
            build: build_for(
                "mk64f12",
                "linkserver",
                &["--device=MK64FN1M0xxx12:FRDM-K64F"],
            )
            .also("pyocd", &["--dt-flash=y", "--target=k64f"])
            .also("jlink", &["--dt-flash=y", "--device=MK64FN1M0xxx12"])
            .also("openocd", OPENOCD_DEFAULTS),
        },
        Kit {
            name: "frdm_mcxn947",
            usb: Device {
                vendor_id: 0x1fc9,
                product_id: 0x0143,
                product: "MCU-LINK FRDM-MCXN947 (r0E7) CMSIS-DAP V3.128",
                serial: "KZ3GTQ4VXR007",
                interfaces: &[Other(0xff, "CMSIS-DAP"), Other(3, "LPCSIO"), Acm],
            },
            console: "ttyACM0",
            build: build_for("mcxn947", "linkserver", &["--device=MCXN947:FRDM-MCXN947"])
                .also("jlink", &["--device=MCXN947_M33_0", "--reset-after-load"])
                .also("pyocd", &["--dt-flash=y", "--target=mcxn947"]),
        },
        Kit {
            name: "esp32_devkitc",
            usb: cp2102("7e4fd1a1c59aeb110008"),
            console: "ttyUSB0",
            build: esp32_build("esp32", "0x1000", "40m"),
        },
        Kit {
            name: "esp32c3_devkitm",
            usb: cp2102("7e4fd1a1c59aeb110009"),
            console: "ttyUSB0",
            build: esp32_build("esp32c3", "0x0", "80m"),
        },
        Kit {
            name: "rpi_pico",
            usb: Device {
                vendor_id: 0x2e8a,
                product_id: 0x000c,
                product: "Debug Probe (CMSIS-DAP)",
                serial: "E6616407E3640010",
                interfaces: &[Other(0xff, "CMSIS-DAP v2 Interface"), Acm],
            },
            console: "ttyACM0",
            build: build_for("rp2040", "openocd", OPENOCD_DEFAULTS)
                .args(&["--cmd-pre-init", "source [find interface/cmsis-dap.cfg]"])
                .args(&["--cmd-pre-init", "transport select swd"])
                .args(&["--cmd-pre-init", "source [find target/rp2040.cfg]"])
                .args(&["--cmd-pre-init", "set_adapter_speed_if_not_set 2000"])
                .also("jlink", &["--device=RP2040_M0_0"])
                .also("pyocd", &["--target=rp2040"]),
        },
    ]
}

fn kit(name: &str) -> Kit {
    kits().into_iter().find(|kit| kit.name == name).unwrap()
}

fn host_with<'a>(lab: &'a Lab, kit: &Kit) -> UsbHost<'a> {
    let mut host = UsbHost::new(lab);
    host.plug_in(&kit.usb, kit.console);
    host
}

/// The calls of a run that must pass.
fn run(lab: &Lab, kit: &Kit) -> String {
    let host = host_with(lab, kit);
    let mut running = host.run(&lab.build(kit.build.clone())).spawn();
    // A pty has no RTS to start the image by, so such a board boots every two seconds.
    for tick in 1.. {
        if !kit.name.starts_with("esp32") || running.child.try_wait().unwrap().is_some() {
            break;
        }
        if tick % 100 == 0 {
            fs::write(lab.path("wire"), fs::read(lab.path("console.log")).unwrap()).unwrap();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    lab.passed(running.finish())
}

#[test]
fn each_kit_is_flashed_by_its_default_runner_and_heard_on_its_console() {
    let calls = kits().map(|kit| (kit.name, run(&Lab::new(), &kit)));
    assert_snapshot!(sections(calls));
}

#[test]
fn without_the_vendors_tool_probe_rs_goes_for_the_kits_probe() {
    let names = [
        "nrf52840dk",
        "nrf5340dk",
        "nrf54l15dk",
        "nucleo_f401re",
        "nucleo_h743zi",
        "frdm_mcxn947",
        "rpi_pico",
    ];
    for kit in names.map(kit) {
        let lab = Lab::without_tools();
        lab.tool("west", "");
        let run = host_with(&lab, &kit).run(&lab.build(kit.build.clone()));
        let said = lab.failed(3, run.env("ZEPHYR_OPENOCD_PATH", "/gone").finish());
        // The made-up host has no device file for the probe.
        let usb = kit.usb;
        let probe = format!(
            "{:04x}:{:04x}:{}",
            usb.vendor_id, usb.product_id, usb.serial
        );
        let expected = format!("no permission to use probe {probe}\n");
        assert!(said.starts_with(&expected), "{}: {said}", kit.name);
    }
}

#[test]
fn without_linkserver_pyocd_flashes_a_chip_that_probe_rs_lacks() {
    let lab = Lab::new();
    fs::remove_file(lab.path("tools/LinkServer")).unwrap();
    let calls = run(&lab, &kit("frdm_k64f"));
    assert!(
        calls.starts_with("pyocd flash -W -t k64f -u 024"),
        "{calls}"
    );
}

#[test]
fn another_cores_banner_does_not_make_its_port_the_console() {
    let lab = Lab::new();
    let banner = r#"echo '*** Booting Zephyr OS ***' > "$LAB/ttyACM0.wire""#;
    lab.tool(
        "nrfutil",
        &format!("[ $2 != reset ] || {{ {banner}; boot; }}"),
    );
    run(&lab, &kit("nrf5340dk"));
}

#[test]
fn a_named_port_that_is_silent_points_to_the_probes_other_port() {
    let (lab, kit) = (Lab::new(), kit("nrf54l15dk"));
    let run = host_with(&lab, &kit).run(&lab.build(kit.build.clone()));
    let outcome = run.args("--serial /dev/ttyACM0 --boot-timeout 1s").finish();
    outcome.says("the same USB device also has /dev/ttyACM1");
    assert_eq!(outcome.code, Some(1));
}

#[test]
fn a_scan_lists_every_port_and_its_map_runs_a_kit_among_the_others() {
    let lab = Lab::new();
    let mut host = UsbHost::new(&lab);
    for kit in kits() {
        // This is the nRF5340 DK's second port.
        host.plug_in(&kit.usb, "ttyACM3");
    }
    let esp32_usb_jtag = Device {
        vendor_id: 0x303a,
        product_id: 0x1001,
        product: "USB JTAG/serial debug unit",
        serial: "F4:12:FA:00:11:22",
        interfaces: &[Acm, Other(0xff, "JTAG")],
    };
    host.plug_in(&esp32_usb_jtag, "");
    let map = host.runner("bench scan").finish().is(0, "").said.clone();
    let entries: Vec<serde_json::Value> = serde_saphyr::from_str(&map).unwrap();
    let line = |entry: &serde_json::Value| {
        format!("{} {} {}\n", entry["serial"], entry["id"], entry["product"])
    };
    let mut lines: Vec<_> = entries.iter().map(line).collect();
    lines.sort();
    assert_snapshot!(lines.concat());

    let build = lab.build(kit("nrf5340dk").build);
    let said = lab.failed(3, host.run(&build).finish());
    assert!(said.starts_with("several probes are plugged in"), "{said}");
    write(
        lab.path("scan.yaml"),
        map.replace("platform: \"unknown\"", "platform: demo"),
    );
    let run = host.run(&build).args("--probe 1050000002 --hardware-map");
    lab.passed(run.arg(lab.path("scan.yaml")).finish());
}
