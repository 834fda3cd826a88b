//! The options that concern boards.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use ztest_core::text::parse_number;
use ztest_device::bench::Settings;
use ztest_device::bench::board::{Flashing, Port};

use super::duration;

#[derive(Args)]
#[command(next_help_heading = "Bench")]
pub struct BenchArgs {
    /// twister's hardware map [default: ~/.config/ztest-runner/hardware-map.yaml, then the same under /etc]
    #[arg(long, value_name = "FILE", env = "ZTEST_HARDWARE_MAP")]
    pub hardware_map: Option<PathBuf>,
    /// Where the boards' locks are [default: /var/tmp/ztest-runner; a container has to name it]
    #[arg(long, value_name = "DIR", env = "ZTEST_LOCK_DIR")]
    pub lock_dir: Option<PathBuf>,
    /// How long to wait for a board
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "10m")]
    pub lock_timeout: Duration,
    /// Look here first for flashers
    #[arg(long, value_name = "DIR")]
    pub tool_dir: Vec<PathBuf>,
}

#[derive(Args)]
pub struct HardwareArgs {
    #[command(flatten)]
    place: BenchArgs,
    /// The board's probe: a serial number, or VID:PID:SERIAL
    #[arg(long, alias = "serial-number", value_name = "SELECTOR")]
    probe: Option<String>,
    /// The board's console: a serial port, or tcp://HOST:PORT
    #[arg(long, alias = "serial-port", value_name = "PORT", value_parser = Port::from_serial)]
    serial: Option<Port>,
    /// A command whose output is the board's console
    #[arg(long, value_name = "COMMAND", conflicts_with = "serial")]
    serial_pty: Option<String>,
    /// The console's baud rate [default: 115200]
    #[arg(long, alias = "baud-rate", value_name = "RATE", value_parser = clap::value_parser!(u32).range(1..))]
    baud: Option<u32>,
    /// Read the console over RTT [default: when the image has no other]
    #[arg(long)]
    rtt: bool,
    /// Require this fixture on boards; on simulators, declare it available
    #[arg(long, value_name = "NAME")]
    fixture: Vec<String>,
    /// How long a board may stay silent after it is started
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "20s")]
    boot_timeout: Duration,
    /// How long a board must be quiet after its verdict
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "50ms")]
    pub quiet_period: Duration,

    /// The flasher: probe-rs, a west runner's name, west, or west:NAME [default: the map's, else the build's]
    #[arg(long, value_name = "NAME", help_heading = "Flashing")]
    runner: Option<String>,
    /// An argument for that runner, as `west flash` would take it
    #[arg(
        long,
        value_name = "ARG",
        allow_hyphen_values = true,
        help_heading = "Flashing"
    )]
    runner_arg: Vec<String>,
    /// Flash with this command, which may hold {hex}, {bin}, {elf}, {build_dir}, {probe} and {serial}
    #[arg(
        long,
        value_name = "COMMAND",
        conflicts_with = "runner",
        help_heading = "Flashing"
    )]
    flash_command: Option<String>,
    /// probe-rs's name for the chip [default: worked out from the build]
    #[arg(long, value_name = "NAME", help_heading = "Flashing")]
    chip: Option<String>,
    /// Where a .bin file belongs [default: from the build]
    #[arg(long, value_name = "ADDRESS", value_parser = |text: &str| parse_number(text).ok_or("give a number, such as 0x8000"), help_heading = "Flashing")]
    flash_address: Option<u64>,
    /// Time limit for flashing [default: the map's, else 60s]
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = "Flashing")]
    flash_timeout: Option<Duration>,
    /// Erase the whole chip first
    #[arg(long, help_heading = "Flashing")]
    erase: bool,
    /// Unlock a protected chip, which erases it
    #[arg(long, help_heading = "Flashing")]
    recover: bool,
    /// Flash even if the board already holds the image
    #[arg(long, help_heading = "Flashing")]
    always_flash: bool,
    /// Open the console only after flashing
    #[arg(long, help_heading = "Flashing")]
    flash_before: bool,

    // These carry what a Bazel platform declares. The map and the options above override them.
    #[arg(long, hide = true)]
    default_runner: Option<String>,
    #[arg(long, hide = true, allow_hyphen_values = true)]
    default_runner_arg: Vec<String>,
    #[arg(long, hide = true)]
    default_chip: Option<String>,
    #[arg(long, hide = true)]
    default_launcher: Option<PathBuf>,
}

impl BenchArgs {
    pub fn settings(&self) -> Settings {
        Settings {
            map: self.hardware_map.clone(),
            lock_dir: self.lock_dir.clone(),
            lock_timeout: self.lock_timeout,
            tool_dirs: self.tool_dir.clone(),
            ..Settings::default()
        }
    }
}

impl HardwareArgs {
    pub fn settings(&self) -> Settings {
        Settings {
            boot_timeout: self.boot_timeout,
            probe: self.probe.clone(),
            port: self
                .serial
                .clone()
                .or(self.serial_pty.as_deref().map(Port::from_command)),
            baud: self.baud,
            rtt: self.rtt,
            fixtures: self.fixture.clone(),
            flashing: Flashing {
                runner: self.runner.clone(),
                runner_params: self.runner_arg.clone(),
                command: self.flash_command.clone(),
                chip: self.chip.clone(),
                address: self.flash_address,
                erase: self.erase,
                recover: self.recover,
                always: self.always_flash,
                timeout: self.flash_timeout,
                before_console: self.flash_before,
                ..Flashing::default()
            },
            default_runner: self.default_runner.clone(),
            default_runner_params: self.default_runner_arg.clone(),
            default_chip: self.default_chip.clone(),
            launcher: self.default_launcher.clone(),
            ..self.place.settings()
        }
    }
}
