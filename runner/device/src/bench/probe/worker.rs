//! The child process that holds a probe. It speaks the protocol of [`crate::bench::flasher::gate`].

use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use probe_rs::Session;
use probe_rs::rtt::{Rtt, ScanRegion};
use ztest_core::error::Error;
use ztest_zephyr::file::IMAGE;

use super::attend::attend;
use super::connect::{attach, plugged_in};
use super::errors::during;
use super::flash::{check_flashed, flash, load, start_in_ram};
use super::halted::Halted;
use super::{Boot, Request};
use crate::bench::flasher::gate;
use crate::debug::{Abi, Selector, stack_of};

const HALT_TIMEOUT: Duration = Duration::from_secs(3);

/// Returns the exit code.
pub fn serve(request: &str) -> u8 {
    let served = serde_json::from_str(request)
        .map_err(Error::usage)
        .and_then(|request| match request {
            Request::List => {
                serde_json::to_writer(io::stdout(), &plugged_in()).map_err(Error::bench)
            }
            Request::Boot(boot) => self::boot(&boot),
            Request::Stack(boot, abi, elf) => print_stack(&boot, abi, &elf),
        });
    served.map_or_else(|error| report(&error), |()| 0)
}

/// Prints the error as JSON, on the last line of standard error. Returns the exit code.
pub(super) fn report(error: &Error) -> u8 {
    eprintln!("\n{}", serde_json::json!(error));
    error.kind.exit_code()
}

fn reset_and_halt(session: &mut Session) -> Result<(), Error> {
    let mut core = session.core(0).map_err(during("reach the core"))?;
    // A debugger that was killed leaves its breakpoints behind.
    core.clear_all_hw_breakpoints()
        .and_then(|()| core.reset_and_halt(HALT_TIMEOUT))
        .map(drop)
        .map_err(during("reset the core"))
}

fn boot(boot: &Boot) -> Result<(), Error> {
    let mut session = attach(boot)?;
    let loaders = boot
        .images
        .iter()
        .map(|image| load(&mut session, image))
        .collect::<Result<Vec<_>, _>>()?;
    check_flashed(&mut session, boot)?;
    // Halt the old image first, or it could write to flash after we have compared it.
    reset_and_halt(&mut session)?;
    let has_written = flash(&mut session, boot, &loaders)?;
    match loaders.last().and_then(|last| start_in_ram(&session, last)) {
        Some(vector_table) => session
            .prepare_running_on_ram(vector_table, 0)
            .map_err(during("start the image in RAM"))?,
        _ if has_written => reset_and_halt(&mut session)?,
        _ => {}
    }
    let mut core = session.core(0).map_err(during("reach the core"))?;
    if let Some(block) = boot.rtt_block {
        // RAM survives a reset, so the buffer may still hold the last image's output.
        Rtt::clear_control_block(&mut core, &ScanRegion::Exact(block))
            .map_err(during("clear RTT"))?;
    }

    let mut out = io::stdout();
    let unchanged = if has_written || loaders.is_empty() {
        ""
    } else {
        gate::UNCHANGED
    };
    writeln!(out, "{unchanged}\n{}", gate::HELD).map_err(Error::bench)?;
    let (sender, words) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().try_for_each(|_| sender.send(())));
    if words.recv().is_err() {
        return Ok(());
    }
    for address in boot.selector.iter().flat_map(Selector::breakpoints) {
        core.set_hw_breakpoint(address)
            .map_err(during("set the breakpoints that choose cases"))?;
    }
    core.run().map_err(during("start the core"))?;
    writeln!(out, "{}", gate::RELEASED).map_err(Error::bench)?;
    if boot.rtt_block.is_some() || boot.selector.is_some() {
        let work = if boot.rtt_block.is_some() {
            "read RTT"
        } else {
            "choose the cases"
        };
        return attend(&mut core, boot, &mut out, &words).map_err(during(work));
    }
    // Detaching halts the core for a moment, so stay attached until the test ends.
    words.iter().for_each(drop);
    Ok(())
}

fn print_stack(boot: &Boot, abi: Abi, elf: &Path) -> Result<(), Error> {
    let mut session = attach(boot)?;
    let mut core = session.core(0).map_err(during("reach the core"))?;
    core.halt(HALT_TIMEOUT).map_err(during("halt the core"))?;
    let stack = stack_of(
        &mut Halted {
            core: &mut core,
            abi,
        },
        abi,
        IMAGE.read(elf)?,
    );
    serde_json::to_writer(io::stdout(), &stack).map_err(Error::bench)
}
