//! The handle that tests hold: a board's addresses, its faults and what it has seen.

use std::fs::{self, File, TryLockError};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use crate::rig::RigThread;
use crate::{CoreState, Error, Result, Wire};

/// A micro:bit build names its own adapter and sets up the target, neither of which can be done twice.
const SKIP_BUILDS_SETUP: &str = "
rename source source_any
proc source {file} {
    if {![string match */interface/* $file] && ![string match */target/nrf51.cfg $file]} {
        uplevel 1 [list source_any $file]
    }
}
";

/// A blank nRF51822 with a debug probe and a UART. It stops when dropped.
///
/// A fault is in force by the time its method returns. Methods panic if the board has stopped
/// because the host failed it, for instance by running out of ptys.
pub struct VirtualBoard {
    id: String,
    probe_rs_selector: String,
    pyocd_uid: String,
    openocd_commands: Vec<String>,
    openocd_config: PathBuf,
    uart: PathBuf,
    uart_tcp_address: SocketAddr,
    power_cycle_script: PathBuf,
    rig: RigThread,
    _dir_lock: DirLock,
}

impl VirtualBoard {
    /// Starts a board whose files are in `dir/id`.
    pub fn start(dir: impl AsRef<Path>, id: &str) -> Result<Self> {
        if id.is_empty() || !id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            return Err(Error::InvalidId { id: id.into() });
        }
        let dir = dir.as_ref().join(id);
        let dir = fs::create_dir_all(&dir)
            .and_then(|()| dir.canonicalize())
            .map_err(Error::creating(&dir))?;
        let dir_lock = DirLock::acquire(&dir)?;
        let rig = RigThread::start(dir.clone())?;

        let bus_pirate = rig.call(|rig| rig.probe.bus_pirate_path().to_owned());
        let openocd_commands = vec![
            "adapter driver buspirate".to_owned(),
            format!("buspirate port {{{}}}", bus_pirate.display()),
            "transport select swd".to_owned(),
            "source [find target/nrf51.cfg]".to_owned(),
        ];
        let openocd_config = dir.join("openocd.cfg");
        fs::write(
            &openocd_config,
            openocd_commands.join("\n") + SKIP_BUILDS_SETUP,
        )
        .map_err(Error::creating(&openocd_config))?;

        Ok(Self {
            id: id.to_owned(),
            probe_rs_selector: rig
                .call(|rig| format!("20b7:9db1:tcp:{}", rig.probe.glasgow_address())),
            pyocd_uid: rig.call(|rig| format!("remote:{}", rig.probe.pyocd_address())),
            openocd_commands,
            openocd_config,
            uart: rig.call(|rig| rig.uart.path().to_owned()),
            uart_tcp_address: rig.call(|rig| rig.uart.tcp_address()),
            power_cycle_script: rig.call(|rig| rig.power_switch.script().to_owned()),
            rig,
            _dir_lock: dir_lock,
        })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The chip's name in probe-rs is `nRF51822_xxAA`.
    pub fn probe_rs_selector(&self) -> &str {
        &self.probe_rs_selector
    }

    /// The chip's name in pyOCD is `nrf51822`.
    pub fn pyocd_uid(&self) -> &str {
        &self.pyocd_uid
    }

    /// Select the adapter, the transport and the target; one `-c` each.
    pub fn openocd_commands(&self) -> &[String] {
        &self.openocd_commands
    }

    /// A file that holds [`Self::openocd_commands`], and outranks a build's own adapter and target.
    pub fn openocd_config(&self) -> &Path {
        &self.openocd_config
    }

    /// A symlink to the current pty.
    pub fn uart(&self) -> &Path {
        &self.uart
    }

    /// The same UART over TCP. A client gets what is printed while it is connected.
    pub fn uart_tcp_address(&self) -> SocketAddr {
        self.uart_tcp_address
    }

    /// An executable that does [`Self::power_cycle`] and takes no arguments.
    pub fn power_cycle_script(&self) -> &Path {
        &self.power_cycle_script
    }
}

/// Faults.
impl VirtualBoard {
    /// The probe accepts clients and never answers them.
    pub fn hang_probe(&self) {
        self.rig.call(|rig| rig.probe.hang());
    }

    /// Ends a hang, and disconnects the clients that were caught in it.
    pub fn restore_probe(&self) {
        self.rig.call(|rig| rig.probe.restore(&mut rig.chip));
    }

    /// Clients get an error, and new ones are refused. The chip keeps its power.
    pub fn unplug_probe(&self) {
        self.rig.call(|rig| rig.probe.unplug(&mut rig.chip));
    }

    /// The probe returns at the same addresses.
    pub fn replug_probe(&self) -> Result<()> {
        self.rig.call(|rig| rig.probe.replug())
    }

    /// Readers get a hang-up and lose what they had not read; the symlink and the TCP port go.
    pub fn unplug_uart(&self) {
        self.rig.call(|rig| rig.uart.unplug());
    }

    /// The UART returns as a different pty behind the same symlink.
    pub fn replug_uart(&self) -> Result<()> {
        self.rig.call(|rig| rig.uart.replug())
    }

    /// Like a USB CDC console, the pty goes at every reset and another appears 100 ms later.
    /// Output is held until that one is opened.
    pub fn set_uart_reenumerates_on_reset(&self, enabled: bool) {
        self.rig
            .call(move |rig| rig.uart.reenumerates_on_reset = enabled);
    }

    pub fn set_uart_wire(&self, wire: Wire) {
        self.rig.call(move |rig| rig.uart.wire = wire);
    }

    /// Leaves bytes in the UART as if earlier firmware had printed them.
    pub fn write_stale_uart_bytes(&self, bytes: &[u8]) {
        let bytes = bytes.to_vec();
        self.rig.call(move |rig| rig.uart.write(&bytes));
    }

    /// Heals a hung probe, disconnects its clients, clears RAM and the debug state, and boots
    /// what is in flash. What is unplugged or cut stays so.
    pub fn power_cycle(&self) -> Result<()> {
        self.rig.call(|rig| rig.power_cycle())
    }
}

/// Observations.
impl VirtualBoard {
    pub fn core_state(&self) -> CoreState {
        self.rig.call(|rig| rig.chip.core_state())
    }

    /// All 256 KB.
    pub fn read_flash(&self) -> Vec<u8> {
        self.rig.call(|rig| rig.chip.read_flash())
    }

    /// How often a debugger has started code in RAM, which is how all three tools write flash.
    /// Reading flash back does not count; OpenOCD's `verify_image` does.
    pub fn flash_routine_calls(&self) -> u64 {
        self.rig.call(|rig| rig.chip.ram_routine_calls())
    }

    pub fn power_cycles(&self) -> u64 {
        self.rig.call(|rig| rig.power_cycles)
    }

    pub fn probe_clients(&self) -> usize {
        self.rig.call(|rig| rig.probe.client_count())
    }

    /// The most clients that the probe has had at once. One that died before the next came does
    /// not count, even if its connection closed a little later.
    pub fn peak_probe_clients(&self) -> usize {
        self.rig.call(|rig| rig.probe.peak_client_count())
    }
}

/// Keeps a second board from taking over the symlinks of a running one.
struct DirLock(File);

impl DirLock {
    fn acquire(dir: &Path) -> Result<Self> {
        let path = dir.join("lock");
        let file = File::create(&path).map_err(Error::creating(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Error::DirectoryInUse { dir: dir.into() }),
            Err(TryLockError::Error(source)) => Err(Error::Create { path, source }),
        }
    }
}

impl Drop for DirLock {
    fn drop(&mut self) {
        // Closing is not enough while a child between fork and exec holds a copy.
        let _ = self.0.unlock();
    }
}
