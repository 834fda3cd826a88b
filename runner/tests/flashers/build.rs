//! Writes the parts of a Zephyr build directory that flashing needs.

use std::fs;
use std::path::{Path, PathBuf};

/// One byte at address 0.
pub const HEX: &str = ":0100000000FF\n:00000001FF\n";
const CONFIG: &str = "CONFIG_BOARD=\"demo\"\nCONFIG_ZTEST=y\nCONFIG_FLASH_BASE_ADDRESS=0x8000000\nCONFIG_HAS_FLASH_LOAD_OFFSET=y\n";

#[derive(Clone)]
pub struct Build {
    runner: &'static str,
    arguments: Vec<String>,
    /// The board's other runners, with their arguments.
    others: Vec<(&'static str, &'static [&'static str])>,
    config: String,
    hex: Option<String>,
    bin: String,
}

pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// The header of an ARM executable that is entered at 0x20000101.
fn elf() -> Vec<u8> {
    let mut header =
        b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0\x02\0\x28\0\x01\0\0\0\x01\x01\0\x20".to_vec();
    header.resize(52, 0);
    header[40] = 52;
    header
}

impl Build {
    /// With the arguments that a typical board gives its default runner.
    pub fn of(runner: &'static str) -> Self {
        let arguments: &[&str] = match runner {
            "openocd" => &[
                "--cmd-load",
                "flash write_image erase",
                "--cmd-verify",
                "verify_image",
            ],
            "jlink" => &["--dt-flash=y", "--device=nRF52840_xxAA", "--speed=4000"],
            "pyocd" => &["--dt-flash=y", "--target=nrf52840", "--frequency=4000000"],
            "nrfjprog" => &["--nrf-family=NRF52", "--softreset"],
            "esp32" => &["--esp-idf-path=/gone/hal", "--esp-app-address=0x20000"],
            "stm32cubeprogrammer" => &["--port=swd", "--reset-mode=hw"],
            _ => &[],
        };
        Self::bare(runner).args(arguments)
    }

    pub fn bare(runner: &'static str) -> Self {
        Self {
            runner,
            arguments: Vec::new(),
            others: Vec::new(),
            config: "CONFIG_FLASH_LOAD_OFFSET=0xc000".to_owned(),
            hex: Some("zephyr.hex".to_owned()),
            bin: "zephyr.bin".to_owned(),
        }
    }

    pub fn also(mut self, runner: &'static str, arguments: &'static [&'static str]) -> Self {
        self.others.push((runner, arguments));
        self
    }

    pub fn args(mut self, arguments: &[&str]) -> Self {
        self.arguments
            .extend(arguments.iter().map(|argument| (*argument).to_owned()));
        self
    }

    /// In place of the load offset.
    pub fn config(self, lines: &str) -> Self {
        Self {
            config: lines.to_owned(),
            ..self
        }
    }

    pub fn files(self, hex: Option<&str>, bin: &str) -> Self {
        Self {
            hex: hex.map(str::to_owned),
            bin: bin.to_owned(),
            ..self
        }
    }

    /// The board's directory is `boards/demo`, beside `top`.
    fn write_domain(&self, top: &Path, dir: &Path) {
        let zephyr = dir.join("zephyr");
        let board_dir = top.with_file_name("boards/demo");
        write(board_dir.join("support/openocd.cfg"), "");
        write(dir.join("CMakeCache.txt"), "");
        write(zephyr.join(".config"), format!("{CONFIG}{}\n", self.config));
        write(zephyr.join("zephyr.elf"), elf());
        for file in ["zephyr.hex", "zephyr.bin", &self.bin]
            .into_iter()
            .chain(self.hex.as_deref())
        {
            write(zephyr.join(file), HEX);
        }
        let hex = self
            .hex
            .as_ref()
            .map_or(String::new(), |hex| format!("  hex_file: {hex}\n"));
        let arguments: String = self
            .arguments
            .iter()
            .map(|argument| format!("    - {argument}\n"))
            .collect();
        let others: String = (self.others.iter())
            .map(|(runner, arguments)| format!("  {runner}: {arguments:?}\n"))
            .collect();
        let (runner, board_dir, bin) = (self.runner, board_dir.display(), &self.bin);
        write(
            zephyr.join("runners.yaml"),
            format!(
                "runners:\n- {runner}\nflash-runner: {runner}\nconfig:\n  board_dir: {board_dir}\n  elf_file: zephyr.elf\n\
                 {hex}  bin_file: {bin}\n  openocd_search:\nargs:\n  {runner}:\n{arguments}{others}"
            ),
        );
    }

    pub fn write(&self, dir: PathBuf) -> PathBuf {
        self.write_domain(&dir, &dir);
        dir
    }

    /// MCUboot, an image that is only built, and the signed application.
    pub fn write_sysbuild(&self, top: PathBuf) -> PathBuf {
        let app = top.join("app");
        let signed =
            |extension: &str| format!("{}/zephyr/zephyr.signed.{extension}", app.display());
        self.clone()
            .files(Some(&signed("hex")), &signed("bin"))
            .write_domain(&top, &app);
        self.write_domain(&top, &top.join("mcuboot"));
        let domains: String = ["app", "mcuboot", "unused"]
            .map(|name| {
                format!(
                    "  - name: {name}\n    build_dir: {}\n",
                    top.join(name).display()
                )
            })
            .concat();
        write(
            top.join("domains.yaml"),
            format!(
                "default: app\nbuild_dir: {}\ndomains:\n{domains}flash_order:\n  - mcuboot\n  - app\n",
                top.display()
            ),
        );
        top
    }
}
