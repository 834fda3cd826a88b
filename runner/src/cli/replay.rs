//! `replay`.

use super::args::ReplayArgs;
use super::results::Results;
use crate::image::Image;
use crate::judge::{Ending, Exit};
use crate::record::{Failure, ImageResult};
use crate::run::{self, Context};
use crate::target::saved::SavedConsole;

pub async fn replay(args: &ReplayArgs, mut context: Context) -> Result<Results, Failure> {
    let path = args.log.display().to_string();
    let name = if path == "-" {
        "stdin".into()
    } else {
        args.log.metadata().map_err(|error| {
            Failure::usage(format!(
                "cannot read {path}: {error}\nhint: give a saved console, or - for standard input"
            ))
        })?;
        args.log.file_name().unwrap_or_default().to_string_lossy()
    };
    let image = args.elf.as_deref().map(Image::load).transpose()?;
    let ending = args.exit_code.map_or(Ending::Stopped, |status| {
        Ending::Exited(Exit::from_shell(status.into()))
    });
    context.options.judging = args.judging.expectations();
    context.options.source_root.clone_from(&args.source_root);
    let board = image.as_ref().map_or("", Image::board).to_owned();
    let log = SavedConsole::open(&args.log, ending);
    let result = ImageResult {
        board,
        scenario: name.into_owned(),
        path,
        ..ImageResult::default()
    };
    let images = vec![run::replay(log, result, image.as_ref(), &context).await?];
    Ok(Results {
        images,
        shard: None,
    })
}
