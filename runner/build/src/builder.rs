//! What the builds of one process share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use ztest_core::error::Error;

use crate::cache::Cache;
use crate::compile::Vocabularies;
use crate::environment::{self, Environment};
use crate::files::Files;
use crate::slots::Slots;

pub const DEFAULT_CACHE_SIZE: u64 = 5_000_000_000;

#[derive(Clone)]
pub struct Settings {
    /// None switches the cache off.
    pub cache_dir: Option<PathBuf>,
    pub cache_size: u64,
    /// How many commands run at once.
    pub jobs: usize,
}

pub struct Builder {
    pub(crate) cache: Cache,
    pub(crate) files: Files,
    pub(crate) vocabularies: Vocabularies,
    pub(crate) slots: Slots,
    pub(crate) environment: Environment,
    /// The interpreter that has Zephyr's requirements.
    pub(crate) python: Option<String>,
    pub jobs: usize,
    is_cancelled: AtomicBool,
}

impl Builder {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Error> {
        let cache = match &settings.cache_dir {
            Some(dir) => Cache::open(dir, settings.cache_size).map_err(|error| {
                Error::bench(format!(
                    "cannot use the build cache in {}: {error}",
                    dir.display()
                ))
                .with_hint("name another with --build-cache, or give it the value `off`")
            })?,
            None => Cache::switched_off().map_err(|error| {
                Error::bench(format!("cannot make a directory to build in: {error}"))
            })?,
        };
        Ok(Self {
            files: Files::keeping_digests_in(format!("{}/digests", cache.tools()).into()),
            cache,
            vocabularies: Vocabularies::default(),
            slots: Slots::new(settings.jobs),
            environment: environment::for_builds(),
            python: None,
            jobs: settings.jobs,
            is_cancelled: AtomicBool::new(false),
        })
    }

    /// No further command is started.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}
