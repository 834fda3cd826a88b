//! Finds a probe, opens it and attaches to its chip.

use probe_rs::probe::list::{Accessibility, Lister};
use probe_rs::probe::{DebugProbeSelector, Probe, WireProtocol};
use probe_rs::{Permissions, Session};
use ztest_core::error::Error;

use super::errors::during;
use super::{Boot, chip};
use crate::bench::board::split_selector;
use crate::bench::usb::{self, UsbProbe};

pub fn plugged_in() -> Vec<UsbProbe> {
    // This loads the drivers that are plugins.
    chip::registry();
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

fn open(name: &str) -> Result<Probe, Error> {
    let absent = || {
        Error::bench(format!("probe {name} is not connected"))
            .with_hint("`ztest-runner bench check` shows what is")
    };
    if !usb::can_list_ports() {
        return Err(Error::bench("probe-rs needs /sys, and there is none")
            .with_hint("mount it into the container or the worker's sandbox"));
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
        .map_err(|error| Error::usage(format!("`{name}` is no probe selector: {error}")))?;
    // probe-rs returns the error of the last driver that it tried, so look for the
    // real cause ourselves.
    Lister::new().open(selector).map_err(|error| {
        let Some(probe) = plugged_in().into_iter().find(|probe| probe.is_named(name)) else {
            return absent();
        };
        match probe.is_accessible {
            true => during("open the probe")(error).with_hint("a debugger may be using it"),
            false => Error::bench(format!("no permission to use probe {name}"))
                .with_hint("`ztest-runner bench check` shows the udev rule"),
        }
    })
}

pub fn attach(boot: &Boot) -> Result<Session, Error> {
    let registry = chip::registry();
    let target = chip::resolve(&boot.chip_names)?;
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
        true => probe.attach_under_reset_with_registry(target, permissions, registry),
        false => probe.attach_with_registry(target, permissions, registry),
    };
    session
        .map_err(during(&step))
        .map_err(|error| match error.message.contains("erase_all") {
            true => {
                error.with_hint("the chip is protected; --recover unlocks it by erasing all of it")
            }
            false => error.with_hint("check the board's power, and that this is its chip"),
        })
}
