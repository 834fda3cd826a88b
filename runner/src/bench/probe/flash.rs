//! Writes images to a chip, unless they are there already.

use std::error::Error;
use std::io;

use probe_rs::flashing::{
    BinLoader, BinOptions, BootInfo, DownloadOptions, ElfLoader, ElfOptions, FlashLoader,
    FlashProgress, HexLoader, erase_all,
};
use probe_rs::{MemoryInterface, Session};

use super::errors::{causes, during};
use super::{Boot, ImageFile};
use crate::file::IMAGE;
use crate::image::Format;
use crate::record::Failure;

pub fn load(session: &mut Session, image: &ImageFile) -> Result<FlashLoader, Failure> {
    let unusable = |error: &dyn Error| {
        Failure::usage(format!(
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
pub fn flash(session: &mut Session, boot: &Boot, loaders: &[FlashLoader]) -> Result<bool, Failure> {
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
