//! The child process that holds a probe. It speaks the protocol of [`crate::bench::flasher::gate`].

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use probe_rs::config::Registry;
use probe_rs::flashing::{
    BinLoader, BinOptions, BootInfo, DownloadOptions, ElfLoader, ElfOptions, FlashLoader,
    FlashProgress, HexLoader, erase_all,
};
use probe_rs::probe::list::{Accessibility, Lister};
use probe_rs::probe::{DebugProbeSelector, Probe, WireProtocol};
use probe_rs::rtt::{Rtt, ScanRegion};
use probe_rs::{MemoryInterface, Permissions, Session};

use super::attend::attend;
use super::halted::Halted;
use super::{Boot, ImageFile, Request, chip};
use crate::bench::board::split_selector;
use crate::bench::fault;
use crate::bench::flasher::gate;
use crate::bench::usb::{self, UsbProbe};
use crate::debug::{Abi, Selector, stack_of};
use crate::image::Format;
use crate::record::Failure;

const HALT_TIMEOUT: Duration = Duration::from_secs(3);

/// Returns the exit code.
pub fn serve(request: &str) -> u8 {
    let served = serde_json::from_str(request)
        .map_err(Failure::usage)
        .and_then(|request| match request {
            Request::List => serde_json::to_writer(io::stdout(), &plugged_in()).map_err(fault),
            Request::Boot(boot) => self::boot(&boot),
            Request::Stack(boot, abi, elf) => print_stack(&boot, abi, &elf),
        });
    served.map_or_else(|failure| report(&failure), |()| 0)
}

/// Puts it on standard error, as the last line, in JSON. Returns the exit code.
pub(super) fn report(failure: &Failure) -> u8 {
    eprintln!("\n{}", serde_json::json!(failure));
    failure.kind.exit_code()
}

fn plugged_in() -> Vec<UsbProbe> {
    let found = if usb::can_list_ports() {
        Lister::new().list_all_with_access()
    } else {
        Vec::new()
    };
    let mut probes: Vec<_> = (found.into_iter())
        .map(|item| UsbProbe {
            selector: format!(
                "{:04x}:{:04x}:{}",
                item.info.vendor_id,
                item.info.product_id,
                item.info.serial_number.unwrap_or_default()
            ),
            product: item.info.identifier,
            is_accessible: item.accessibility == Accessibility::Accessible,
        })
        .collect();
    // A probe is listed once for each of its interfaces.
    probes.dedup_by(|a, b| a.selector == b.selector && !a.selector.ends_with(':'));
    probes
}

/// probe-rs keeps the real cause at the end of a chain.
fn causes(error: &dyn Error) -> String {
    let mut causes: Vec<_> = std::iter::successors(Some(error), |&error| error.source())
        .map(|error| error.to_string().trim_end_matches('.').replace('\n', " "))
        .collect();
    causes.dedup();
    causes.join(": ")
}

fn during<E: Error>(step: &str) -> impl Fn(E) -> Failure {
    move |error| fault(format!("cannot {step}: {}", causes(&error)))
}

fn open(name: &str) -> Result<Probe, Failure> {
    let absent = || {
        fault(format!(
            "probe {name} is not connected\nhint: `ztest-runner bench check` shows what is"
        ))
    };
    if !usb::can_list_ports() {
        return Err(fault(
            "probe-rs needs /sys, and there is none\nhint: mount it into the container or the worker's sandbox",
        ));
    }
    let selector = match split_selector(name) {
        (Some(_), _) => name.to_owned(),
        (None, _) => {
            plugged_in()
                .into_iter()
                .find(|probe| probe.is_named(name))
                .ok_or_else(absent)?
                .selector
        }
    };
    let selector: DebugProbeSelector = selector
        .parse()
        .map_err(|error| Failure::usage(format!("`{name}` is no probe selector: {error}")))?;
    // The error is that of the last driver tried, which says little about this probe.
    Lister::new().open(selector).map_err(|error| {
        let Some(probe) = plugged_in().into_iter().find(|probe| probe.is_named(name)) else {
            return absent();
        };
        match probe.is_accessible {
            true => during("open the probe")(error).with_detail("hint: a debugger may be using it"),
            false => fault(format!("no permission to use probe {name}"))
                .with_detail("hint: `ztest-runner bench check` shows the udev rule"),
        }
    })
}

fn attach(boot: &Boot) -> Result<Session, Failure> {
    let registry = Registry::from_builtin_families();
    let target = chip::resolve(&registry, &boot.chip_names)?;
    let mut probe = open(&boot.probe)?;
    if boot.jtag {
        probe
            .select_protocol(WireProtocol::Jtag)
            .map_err(during("select JTAG"))?;
    }
    if let Some(speed) = boot.speed_khz {
        probe
            .set_speed(speed)
            .map_err(during("set the probe's speed"))?;
    }
    // With this permission, attaching to a protected chip erases it.
    let permissions = if boot.recover {
        Permissions::new().allow_erase_all()
    } else {
        Permissions::new()
    };
    let step = format!("attach to the {}", target.name);
    let session = match boot.under_reset {
        true => probe.attach_under_reset_with_registry(target, permissions, &registry),
        false => probe.attach_with_registry(target, permissions, &registry),
    };
    // Freeing every chip's description takes as long as reading an unchanged image back.
    std::mem::forget(registry);
    session
        .map_err(during(&step))
        .map_err(|failure| match failure.message.contains("erase_all") {
            true => failure.with_detail(
                "hint: the chip is protected; --recover unlocks it by erasing all of it",
            ),
            false => {
                failure.with_detail("hint: check the board's power, and that this is its chip")
            }
        })
}

fn load(session: &mut Session, image: &ImageFile) -> Result<FlashLoader, Failure> {
    let unusable = |error: &dyn Error| {
        Failure::usage(format!(
            "cannot flash {} to this chip: {}",
            image.path.display(),
            causes(error)
        ))
    };
    let mut file = io::Cursor::new(fs::read(&image.path).map_err(|error| unusable(&error))?);
    let mut loader = session.target().flash_loader();
    let loaded = match image.format {
        Format::Hex => loader.load_image(session, &mut file, HexLoader, None),
        Format::Elf => {
            loader.load_image(session, &mut file, ElfLoader(ElfOptions::default()), None)
        }
        Format::Bin => loader.load_image(
            session,
            &mut file,
            BinLoader(BinOptions {
                base_address: image.address,
                skip: 0,
            }),
            None,
        ),
    };
    loaded.map_err(|error| unusable(&error))?;
    // Otherwise the board's old image would be taken for it.
    if loader.data().all(|(_, bytes)| bytes.is_empty()) {
        return Err(Failure::usage(format!(
            "{} holds nothing to flash",
            image.path.display()
        )));
    }
    Ok(loader)
}

/// Memory that cannot be read, such as external flash that is not mapped yet, counts as different.
fn is_on_board(session: &mut Session, loader: &FlashLoader) -> bool {
    // In pieces, so that a different image is known by its first one.
    const PIECE: usize = 8 * 1024;
    let Ok(mut core) = session.core(0) else {
        return false;
    };
    let mut found = [0; PIECE];
    let mut pieces = loader
        .data()
        .flat_map(|(start, bytes)| (start..).step_by(PIECE).zip(bytes.chunks(PIECE)));
    matches!(loader.boot_info(), BootInfo::Other)
        && pieces.all(|(address, wanted)| {
            core.read(address, &mut found[..wanted.len()]).is_ok()
                && found[..wanted.len()] == *wanted
        })
}

/// Returns whether anything was written.
fn flash(session: &mut Session, boot: &Boot, loaders: &[FlashLoader]) -> Result<bool, Failure> {
    if boot.erase {
        erase_all(session, &mut FlashProgress::empty(), false).map_err(during("erase the chip"))?;
    }
    let mut has_written = false;
    for loader in loaders {
        if boot.always || boot.erase || !is_on_board(session, loader) {
            let mut options = DownloadOptions::default();
            options.verify = true;
            // Images may share a sector.
            options.keep_unwritten_bytes = loaders.len() > 1;
            loader
                .commit(session, options)
                .map_err(during("flash the image"))?;
            has_written = true;
        }
    }
    Ok(has_written)
}

fn reset_and_halt(session: &mut Session) -> Result<(), Failure> {
    let mut core = session.core(0).map_err(during("reach the core"))?;
    // A debugger that was killed leaves its breakpoints behind.
    core.clear_all_hw_breakpoints()
        .and_then(|()| core.reset_and_halt(HALT_TIMEOUT))
        .map(drop)
        .map_err(during("reset the core"))
}

fn boot(boot: &Boot) -> Result<(), Failure> {
    let mut session = attach(boot)?;
    let loaders = boot
        .images
        .iter()
        .map(|image| load(&mut session, image))
        .collect::<Result<Vec<_>, _>>()?;
    // The old image must not run on while it is compared, or it could change itself afterwards.
    reset_and_halt(&mut session)?;
    let has_written = flash(&mut session, boot, &loaders)?;
    match loaders.last().map(FlashLoader::boot_info) {
        Some(BootInfo::FromRam {
            vector_table_addr, ..
        }) => session
            .prepare_running_on_ram(vector_table_addr, 0)
            .map_err(during("start the image in RAM"))?,
        _ if has_written => reset_and_halt(&mut session)?,
        _ => {}
    }
    let mut core = session.core(0).map_err(during("reach the core"))?;
    if let Some(block) = boot.rtt_block {
        // RAM survives a reset, and with it the last image's output.
        Rtt::clear_control_block(&mut core, &ScanRegion::Exact(block))
            .map_err(during("clear RTT"))?;
    }

    let mut out = io::stdout();
    let unchanged = if has_written || loaders.is_empty() {
        ""
    } else {
        gate::UNCHANGED
    };
    writeln!(out, "{unchanged}\n{}", gate::HELD).map_err(fault)?;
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
    writeln!(out, "{}", gate::RELEASED).map_err(fault)?;
    if boot.rtt_block.is_some() || boot.selector.is_some() {
        let work = if boot.rtt_block.is_some() {
            "read RTT"
        } else {
            "choose the cases"
        };
        return attend(&mut core, boot, &mut out, &words).map_err(during(work));
    }
    // Detaching halts the core for a moment, so it waits for the end of the test.
    words.iter().for_each(drop);
    Ok(())
}

fn print_stack(boot: &Boot, abi: Abi, elf: &Path) -> Result<(), Failure> {
    let mut session = attach(boot)?;
    let mut core = session.core(0).map_err(during("reach the core"))?;
    core.halt(HALT_TIMEOUT).map_err(during("halt the core"))?;
    let stack = stack_of(
        &mut Halted {
            core: &mut core,
            abi,
        },
        abi,
        fs::read(elf).map_err(fault)?,
    );
    serde_json::to_writer(io::stdout(), &stack).map_err(fault)
}
