//! `--bench`: which boards of which bench can take each image.

use std::path::PathBuf;
use std::str::FromStr;

use super::Job;
use super::candidate::{Candidate, Kind, Wanted};
use super::ci::plain_name;
use super::file::title;
use crate::bench::{Bench, Settings};
use crate::record::{Failure, FailureKind};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamedBench {
    pub name: String,
    pub map: PathBuf,
}

impl FromStr for NamedBench {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, map) = text
            .split_once('=')
            .ok_or("give a name and a hardware map, such as rack-1=rack-1.yaml")?;
        Ok(Self {
            name: plain_name(name)?,
            map: map.into(),
        })
    }
}

/// `candidates` are those of `jobs`; `named` is sorted.
pub async fn find_boards(
    candidates: &mut [Candidate],
    jobs: &[Job],
    named: &[NamedBench],
) -> Result<(), Failure> {
    if let Some([twice, _]) = named.array_windows().find(|[a, b]| a.name == b.name) {
        return Err(Failure::usage(format!(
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
    for (candidate, Job { image, .. }) in candidates.iter_mut().zip(jobs) {
        if candidate.kind != Kind::OnBoard
            || candidate.wanted == Wanted::Nothing
            || named.is_empty()
        {
            continue;
        }
        let title = title(&candidate.board, &candidate.name);
        let mut failure = Failure::new(
            FailureKind::Unsupported,
            format!("no bench can run {title}"),
        );
        for bench in &benches {
            let boards = crate::run::suitable_boards(image, bench).await;
            if let Err(why) = &boards {
                failure = failure.with_detail(&why.message);
            }
            let mut keys = Vec::from_iter(boards.iter().flatten().map(|board| board.key()));
            keys.sort();
            keys.dedup();
            candidate.boards.push(keys);
        }
        if candidate.boards.iter().all(Vec::is_empty) {
            return Err(failure.with_detail(
                "hint: add a bench that has it, or leave it out with --platform or --scenario",
            ));
        }
    }
    Ok(())
}
