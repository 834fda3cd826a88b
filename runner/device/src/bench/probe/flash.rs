//! Writes images to a chip, unless they are there already.

use std::error::Error as StdError;
use std::io;

use probe_rs::flashing::{
    BinLoader, BinOptions, BootInfo, DownloadOptions, ElfLoader, ElfOptions, FlashLoader,
    FlashProgress, HexLoader, erase_all,
};
use probe_rs::{MemoryInterface, Session};
use ztest_core::error::{Error, ErrorKind};
use ztest_zephyr::file::IMAGE;
use ztest_zephyr::image::Format;

use super::errors::{causes, during};
use super::{Boot, ImageFile};

pub fn load(session: &mut Session, image: &ImageFile) -> Result<FlashLoader, Error> {
    let unusable = |error: &dyn StdError| {
        Error::usage(format!(
            "cannot flash {} to this chip: {}",
            image.path.display(),
            causes(error)
        ))
    };
    let mut file = io::Cursor::new(IMAGE.read(&image.path)?);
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
    // Refuse an empty file, or the board's old image would run in its place.
    if loader.data().all(|(_, bytes)| bytes.is_empty()) {
        return Err(Error::usage(format!(
            "{} holds nothing to flash",
            image.path.display()
        )));
    }
    Ok(loader)
}

/// The start address of an image that lies wholly in RAM.
/// A reset would start the image in flash instead.
pub fn start_in_ram(session: &Session, loader: &FlashLoader) -> Option<u64> {
    if let BootInfo::FromRam {
        vector_table_addr, ..
    } = loader.boot_info()
    {
        return Some(vector_table_addr);
    }
    // probe-rs detects a RAM image by a section name that Zephyr does not use, so
    // check the addresses.
    let is_in_ram = |address: u64| {
        let mut regions = session.target().memory_map.iter();
        regions.any(|region| region.is_ram() && region.contains(address))
    };
    let starts = || loader.data().map(|(start, _)| start);
    if starts().all(is_in_ram) {
        starts().min()
    } else {
        None
    }
}

/// Makes sure that a reset will start what another tool has written.
pub fn check_flashed(session: &mut Session, boot: &Boot) -> Result<(), Error> {
    for image in &boot.flashed_images {
        let name = image.path.display();
        let loader = match load(session, image) {
            Ok(loader) => loader,
            Err(error) if boot.must_read_back => return Err(error),
            // The other tool may know a memory that probe-rs does not.
            Err(_) => continue,
        };
        if start_in_ram(session, &loader).is_some() {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!("{name} runs from RAM, so a reset would lose it"),
            )
            .with_hint("let probe-rs load it, with `--runner probe-rs`"));
        }
        if boot.must_read_back && !is_on_board(session, &loader) {
            return Err(Error::bench(format!(
                "{name} does not read back from the chip"
            )));
        }
    }
    Ok(())
}

/// Memory that cannot be read, such as external flash that is not mapped yet, counts as different.
fn is_on_board(session: &mut Session, loader: &FlashLoader) -> bool {
    // Compare in pieces, so that a different image is noticed early.
    const PIECE: usize = 8 * 1024;
    if start_in_ram(session, loader).is_some() {
        return false;
    }
    let Ok(mut core) = session.core(0) else {
        return false;
    };
    let mut found = [0; PIECE];
    let mut pieces = loader
        .data()
        .flat_map(|(start, bytes)| (start..).step_by(PIECE).zip(bytes.chunks(PIECE)));
    pieces.all(|(address, wanted)| {
        core.read(address, &mut found[..wanted.len()]).is_ok() && found[..wanted.len()] == *wanted
    })
}

/// Returns whether anything was written.
pub fn flash(session: &mut Session, boot: &Boot, loaders: &[FlashLoader]) -> Result<bool, Error> {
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
