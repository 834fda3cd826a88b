//! probe-rs as a client.

use std::error::Error;
use std::sync::LazyLock;

use probe_rs::config::Registry;
use probe_rs::flashing::DownloadOptions;
use probe_rs::probe::list::Lister;
use probe_rs::probe::{DebugProbeSelector, Probe};
use probe_rs::{Permissions, Session};

use super::PATIENCE;
use super::images::Image;

pub const CHIP: &str = "nRF51822_xxAA";
pub static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::from_builtin_families);

pub fn open(selector: &str) -> Result<Probe, Box<dyn Error>> {
    Ok(Lister::new().open(selector.parse::<DebugProbeSelector>()?)?)
}

pub fn attach(selector: &str) -> Result<Session, Box<dyn Error>> {
    Ok(open(selector)?.attach_with_registry(CHIP, Permissions::new(), &REGISTRY)?)
}

pub fn flash(session: &mut Session, image: &Image) -> Result<(), Box<dyn Error>> {
    flash_bytes(session, &image.bytes)
}

pub fn flash_bytes(session: &mut Session, bytes: &[u8]) -> Result<(), Box<dyn Error>> {
    let mut loader = session.target().flash_loader();
    loader.add_data(0, bytes)?;
    let mut options = DownloadOptions::default();
    options.verify = true;
    Ok(loader.commit(session, options)?)
}

pub fn reset_and_halt(session: &mut Session) {
    session.core(0).unwrap().reset_and_halt(PATIENCE).unwrap();
}

pub fn run(session: &mut Session) {
    session.core(0).unwrap().run().unwrap();
}

pub fn restart(session: &mut Session) {
    reset_and_halt(session);
    run(session);
}
