//! Espressif's esptool, which shares the console's port.

use std::path::Path;

use super::options::Known;
use super::{Plan, Start, Step, Task};
use crate::bench::board::Port;
use crate::image::Format;
use crate::record::Failure;

const KNOWN: Known = Known {
    runner: "esp32",
    values: "--esp-idf-path --esp-boot-address --esp-partition-table-address --esp-app-address --esp-device --esp-baud-rate --esp-monitor-baud --esp-flash-size --esp-flash-freq --esp-flash-mode --esp-tool --esp-flash-bootloader --esp-flash-partition_table",
    switches: "--esp-no-stub --esp-encrypt --esp-no-progress",
};

pub fn plan(task: &Task) -> Result<Plan, Failure> {
    task.refuse_recover(KNOWN.runner)?;
    let console = task.board.port.as_ref().and_then(|port| {
        if let Port::Serial(path) = port {
            path.to_str()
        } else {
            None
        }
    });
    let (mut flash, mut start, mut uses_port) = (Vec::new(), Start::Rts, true);
    for (domain, options, erases) in task.each_domain(&KNOWN)? {
        let port = options.get("--esp-device").or(console);
        let port = port.ok_or(Failure::usage("esptool needs the board's serial port\nhint: give --serial, or `--esp-device=PORT` in the map's runner_params"))?;
        let same_device = |other: &str| {
            other == port
                || Path::new(other).canonicalize().is_ok_and(|device| {
                    Path::new(port)
                        .canonicalize()
                        .is_ok_and(|ours| ours == device)
                })
        };
        let or = |name: &str, default| options.get(name).unwrap_or(default);
        // Version 5 prefers hyphens in these words, but only underscores suit every version.
        let esptool =
            Step::new(task.program(KNOWN.runner, options.get("--esp-tool").map(Path::new))?)
                .args(["--port", port, "--baud", or("--esp-baud-rate", "921600")])
                .args(options.has("--esp-no-stub").then_some("--no-stub"))
                .args(options.words("--tool-opt")?);
        let staying = esptool.clone().args(["--after", "no_reset"]);
        flash.extend(erases.then(|| staying.clone().args(["erase_flash"])));
        let mut write = staying
            .args([
                "write_flash",
                "-u",
                "--flash_mode",
                or("--esp-flash-mode", "dio"),
                "--flash_freq",
                or("--esp-flash-freq", "40m"),
                "--flash_size",
                or("--esp-flash-size", "detect"),
            ])
            .args(options.has("--esp-encrypt").then_some("--encrypt"));
        let others = [
            ("--esp-flash-bootloader", or("--esp-boot-address", "0x1000")),
            (
                "--esp-flash-partition_table",
                or("--esp-partition-table-address", "0x8000"),
            ),
        ];
        for (file, address) in others
            .into_iter()
            .filter_map(|(name, address)| Some((options.get(name)?, address)))
        {
            write = write.args([address]).path(&domain.output(file.as_ref())?);
        }
        flash.push(
            write
                .args([or("--esp-app-address", "0x10000")])
                .path(domain.file(&[Format::Bin])?.1),
        );
        if !console.is_some_and(same_device) {
            (start, uses_port) = (
                Start::Command(esptool.args(["--after", "hard_reset", "read_mac"])),
                false,
            );
        }
    }
    Ok(Plan {
        flasher: KNOWN.runner.to_owned(),
        flash,
        start,
        uses_port,
    })
}
