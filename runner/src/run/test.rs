//! A test: an image, where it runs, and which of its cases are to run.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::sync::Arc;

use ztest_core::catalog::{CaseSet, Catalog};
use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::record::Status;
use ztest_device::bench::Bench;
use ztest_device::debug::Selector;
use ztest_device::target::native::{arguments, list_cases};
use ztest_plan::candidate::{Build, Candidate, Venue};
use ztest_zephyr::image::Image;

use super::board::can_choose_cases;
use super::venue::{NamedBoards, venue_of};

pub struct Test {
    pub id: TestId,
    pub image: Image,
    pub venue: Venue,
    /// Whether single cases can be run.
    pub can_select: bool,
    pub chosen: CaseSet,
    /// Why it cannot run what was asked of it.
    pub refusal: Option<Error>,
    fingerprint: OnceCell<Result<Option<String>, Error>>,
}

/// What decides where an image runs, and whether its cases can be chosen there.
#[derive(Default)]
pub struct Surroundings<'a> {
    pub named_boards: NamedBoards<'a>,
    /// None for a command that uses no board.
    pub bench: Option<&'a Bench>,
    /// The run is neither a shard nor a job of a plan.
    pub is_whole_run: bool,
    /// If set, a program without symbols is started with these arguments to list its cases.
    pub list_with: Option<&'a [OsString]>,
}

impl Test {
    /// The test begins with all of its cases chosen.
    pub async fn new(id: TestId, mut image: Image, around: &Surroundings<'_>) -> Self {
        let venue = venue_of(&image, around.named_boards);
        let mut can_select = match venue {
            Venue::Host => arguments::can_select(&image),
            Venue::Board if Selector::is_possible(&image) => {
                let unknown = Bench::default();
                let bench = around.bench.unwrap_or(&unknown);
                can_choose_cases(&image, bench, !around.is_whole_run).await
            }
            _ => Selector::is_possible(&image),
        };
        if let Some(arguments) = around.list_with
            && venue == Venue::Host
            && image.cases.is_none()
            && !image.is_one_case()
            && (can_select || image.elf.is_none())
        {
            image.cases = list_cases(&image, arguments).await.map(Arc::new);
            can_select = image.cases.is_some();
        }
        Self {
            id,
            image,
            venue,
            can_select,
            chosen: CaseSet::All,
            refusal: None,
            fingerprint: OnceCell::new(),
        }
    }

    /// The chosen cases by name. None if only the console can tell them.
    pub fn cases(&self) -> Option<&Catalog> {
        self.chosen.listed(self.image.cases.as_deref())
    }

    /// It is known under a plan. Otherwise it takes a millisecond, which only a record is worth.
    pub fn is_fingerprint_known(&self) -> bool {
        self.fingerprint.get().is_some()
    }

    pub fn fingerprint(&self) -> Result<Option<String>, Error> {
        let fingerprint = self.fingerprint.get_or_init(|| self.image.fingerprint());
        fingerprint.clone()
    }

    /// What the selection needs to know of it. Only some steps need the fingerprint, which takes time.
    pub fn candidate(&self, needs_fingerprint: bool) -> Result<Candidate, Error> {
        let image = &self.image;
        let build = match image.build_status {
            Some(Status::Failed(_)) => Build::Failed,
            Some(_) => Build::Skipped,
            None if image.settings.is_build_only() => Build::BuildOnly,
            None if image.elf.is_none() && self.venue == Venue::Host => Build::Script,
            None => Build::Image,
        };
        let will_start =
            matches!(build, Build::Image | Build::Script) && image.settings.harness().is_run();
        Ok(Candidate {
            id: self.id.clone(),
            venue: if will_start {
                self.venue
            } else {
                Venue::Nowhere
            },
            build,
            fingerprint: if needs_fingerprint {
                self.fingerprint()?
            } else {
                None
            },
            known: image.cases.clone(),
            is_one_case: image.is_one_case(),
            can_select: self.can_select,
            ..Candidate::default()
        })
    }
}
