//! `replay`.

use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::judge::{Ending, Exit};
use ztest_core::record::TestResult;
use ztest_device::target::saved::SavedConsole;
use ztest_zephyr::image::Image;

use super::bazel::Bazel;
use super::results::{Results, Setup, report_on};
use crate::cli::ReplayArgs;
use crate::run::{self, Options};

pub async fn replay(args: &ReplayArgs, bazel: &Bazel) -> u8 {
    let inputs: Vec<_> = [args.log.clone()]
        .into_iter()
        .chain(args.elf.clone())
        .collect();
    report_on(&args.reporting, &inputs, bazel, async |setup| {
        judge(args, setup).await
    })
    .await
}

async fn judge(args: &ReplayArgs, setup: Setup) -> Result<Results, Error> {
    let path = args.log.display().to_string();
    let name = if path == "-" {
        "stdin".into()
    } else {
        args.log.metadata().map_err(|error| {
            Error::usage(format!("cannot read {path}: {error}"))
                .with_hint("give a saved console, or - for standard input")
        })?;
        args.log.file_name().unwrap_or_default().to_string_lossy()
    };
    let image = args.elf.as_deref().map(Image::load).transpose()?;
    let ending = args.exit_code.map_or(Ending::Stopped, |status| {
        Ending::Exited(Exit::from_shell(status.into()))
    });
    let context = setup.context(Options {
        judging: args.judging.expectations(),
        source_root: args.source_root.clone(),
        ..Options::default()
    });
    let log = SavedConsole::open(&args.log, ending);
    let result = TestResult {
        id: TestId::new(image.as_ref().map_or("", Image::board), &name),
        path,
        was_started: true,
        ..TestResult::default()
    };
    Ok(Results {
        tests: vec![run::replay(log, result, image.as_ref(), &context).await?],
        ..Results::default()
    })
}
