//! `--bench`: which boards of which bench can take each image.

use std::collections::HashMap;

use ztest_core::error::{Error, ErrorKind};
use ztest_device::bench::{Bench, Settings};
use ztest_plan::Selection;
use ztest_plan::candidate::Venue;

use crate::cli::NamedBench;
use crate::run::{Test, suitable_boards};

/// `named` is sorted.
pub async fn find_boards(
    selection: &mut Selection,
    tests: &[Test],
    named: &[NamedBench],
) -> Result<(), Error> {
    if let Some([twice, _]) = named.array_windows().find(|[a, b]| a.name == b.name) {
        return Err(Error::usage(format!(
            "two benches are named `{}`",
            twice.name
        )));
    }
    let mut benches = Vec::new();
    for NamedBench { map, .. } in named {
        let settings = Settings {
            map: Some(map.clone()),
            ..Settings::default()
        };
        settings.read_map()?;
        benches.push(Bench::new(settings));
    }
    let images: HashMap<_, _> = tests.iter().map(|test| (&test.id, &test.image)).collect();
    for candidate in &mut selection.candidates {
        if candidate.venue != Venue::Board || !candidate.is_chosen() || named.is_empty() {
            continue;
        }
        let image = images[&candidate.id];
        let mut error = Error::new(
            ErrorKind::Unsupported,
            format!("no bench can run {}", candidate.id),
        );
        for bench in &benches {
            let boards = suitable_boards(image, bench).await;
            if let Err(why) = &boards {
                error = error.with_detail(&why.message);
            }
            let mut keys = Vec::from_iter(boards.iter().flatten().map(|board| board.key()));
            keys.sort();
            keys.dedup();
            candidate.boards.push(keys);
        }
        if candidate.boards.iter().all(Vec::is_empty) {
            return Err(error.with_hint(
                "add a bench that has it, or leave it out with --platform or --scenario",
            ));
        }
    }
    Ok(())
}
