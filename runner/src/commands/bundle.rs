//! `bundle`.

use ztest_core::error::Error;
use ztest_core::text::counted;
use ztest_device::bench::flasher::programs_of;
use ztest_report::files::{Kind, ResultFile};
use ztest_zephyr::image::Domain;
use ztest_zephyr::inputs::{FailedBuilds, bundle};

use crate::cli::BundleArgs;
use crate::select::load_images;
use crate::terminal::Terminal;

pub fn bundle(args: &BundleArgs, terminal: &Terminal) -> Result<(), Error> {
    let images = load_images(&args.images, &FailedBuilds::new(), terminal)?;
    let mut bytes = std::io::Cursor::new(Vec::new());
    bundle::write(&images.images, &mut bytes)?;
    ResultFile::out(Kind::Bundle, &args.out, &args.images.paths)?.write_bytes(bytes.get_ref())?;

    for (id, image) in images
        .images
        .iter()
        .filter(|(_, image)| image.is_for_board())
    {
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
                "{id} is flashed by west's {runner} runner, which cannot use a bundle; the bench needs another --runner for it, or --flash-command"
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
