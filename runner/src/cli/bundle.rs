//! `bundle`.

use super::args::BundleArgs;
use crate::bench::flasher::programs_of;
use crate::image::Domain;
use crate::inputs::bundle;
use crate::record::Failure;
use crate::report::files::{Kind, ResultFile};
use crate::report::terminal::Terminal;
use crate::text::counted;

pub fn bundle(args: &BundleArgs, terminal: &Terminal) -> Result<(), Failure> {
    let images = args.images.load(None, terminal)?;
    let mut bytes = std::io::Cursor::new(Vec::new());
    bundle::write(&images.images, &mut bytes)?;
    ResultFile::out(Kind::Bundle, &args.out, &args.images.paths)?.write_bytes(bytes.get_ref())?;

    for image in images.images.iter().filter(|image| image.is_for_board()) {
        let needs_west = |runner: &String| {
            programs_of(runner)
                .iter()
                .any(|program| *program == *"west")
        };
        if let Some(runner) = Domain::all_of(image)?
            .into_iter()
            .filter_map(|domain| domain.flash_runner)
            .find(needs_west)
        {
            terminal.note(&format!(
                "{} on {} is flashed by west's {runner} runner, which cannot use a bundle; the bench needs another --runner for it, or --flash-command",
                image.scenario,
                image.board()
            ));
        }
    }
    terminal.print(&format!(
        "{}: {}, {:.1} MB\n",
        args.out.display(),
        counted(images.images.len(), "image"),
        bytes.get_ref().len() as f64 / 1e6
    ));
    Ok(())
}
