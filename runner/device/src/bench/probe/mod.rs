//! probe-rs, in a child process: its calls cannot be cancelled, so only a kill can end a hung one.

mod attend;
pub mod chip;
mod connect;
mod errors;
mod flash;
mod halted;
mod rtt;
mod watchdog;
pub mod worker;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ztest_core::error::Error;
use ztest_zephyr::image::Format;

use super::flasher::Step;
use super::flasher::tool::Tool;
use super::usb::UsbProbe;
use crate::debug::{Abi, Selector};

/// The hidden subcommand that runs [`worker::serve`].
pub const SUBCOMMAND: &str = "probe-worker";
const LIST_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    List,
    Boot(Box<Boot>),
    /// Halts a running board without a reset, and prints its stack.
    /// `Boot` only says how to connect.
    Stack(Box<Boot>, Abi, PathBuf),
}

/// Flash `images`, hold the core in reset until told to go, and then pass on RTT if asked.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Boot {
    pub probe: String,
    /// Names that the chip may have, the best first.
    pub chip_names: Vec<String>,
    pub jtag: bool,
    pub speed_khz: Option<u32>,
    pub under_reset: bool,
    pub images: Vec<ImageFile>,
    /// What another tool has written. These are never flashed.
    pub flashed_images: Vec<ImageFile>,
    /// The board is left alone unless `flashed_images` read back from it.
    pub must_read_back: bool,
    pub erase: bool,
    pub recover: bool,
    pub always: bool,
    pub rtt_block: Option<u64>,
    pub selector: Option<Selector>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ImageFile {
    pub path: PathBuf,
    pub format: Format,
    pub address: Option<u64>,
}

impl Request {
    pub fn step(&self) -> Result<Step, Error> {
        let program = std::env::current_exe()
            .map_err(|error| Error::bench(format!("cannot find the runner's own file: {error}")))?;
        let request = serde_json::to_string(self).map_err(|error| {
            Error::usage(format!("cannot pass the image's path to probe-rs: {error}"))
        })?;
        Ok(Step {
            is_worker: true,
            ..Step::new(program).args([SUBCOMMAND, &request])
        })
    }
}

pub async fn list() -> Result<Vec<UsbProbe>, Error> {
    let mut worker = Tool::start(&Request::List.step()?, &[])?;
    tokio::time::timeout(LIST_TIMEOUT, worker.finish())
        .await
        .map_err(|_| {
            Error::bench("looking for probes took more than 10s").with_hint("replug the probes")
        })??;
    serde_json::from_slice(worker.output())
        .map_err(|error| Error::bench(format!("cannot list the probes: {error}")))
}
