//! Zephyr's own cache of the flags that a compiler accepts, which all builds share.
//!
//! Zephyr keys it on the compiler's driver alone. We also empty it when any other program that
//! CMake has run is changed, such as the linker.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Cache, write_whole};
use crate::files::{Files, Input};
use crate::places::Places;

#[derive(Serialize, Deserialize)]
struct Ledger {
    generation: u64,
    programs: Vec<Input>,
}

pub struct CompilerChecks {
    /// What Zephyr calls `USER_CACHE_DIR`.
    pub dir: String,
}

impl CompilerChecks {
    pub fn of(cache: &Cache) -> Self {
        let dir = format!("{}/checks", cache.tools());
        Self { dir }
    }

    /// Notes that the checks depend on `programs` too. Returns a number that changes whenever
    /// they are emptied.
    pub fn update(&self, programs: &[String], files: &Files) -> io::Result<u64> {
        let (path, places) = (format!("{}.programs", self.dir), Places::default());
        fs::create_dir_all(&self.dir)?;
        let lock = File::create(format!("{}.lock", self.dir))?;
        lock.lock()?;
        let stored = fs::read(&path).unwrap_or_default();
        let holds = |input| files.holds(input, &places);
        let mut ledger = match postcard::from_bytes::<Ledger>(&stored) {
            Ok(ledger) if ledger.programs.iter().all(holds) => ledger,
            _ => {
                fs::remove_dir_all(&self.dir)?;
                fs::create_dir_all(&self.dir)?;
                Ledger {
                    generation: fastrand::u64(..),
                    programs: Vec::new(),
                }
            }
        };
        for program in programs {
            if ledger.programs.iter().all(|known| known.path != *program) {
                ledger.programs.push(files.input(program, &places));
            }
        }
        let bytes = postcard::to_stdvec(&ledger).map_err(io::Error::other)?;
        if bytes != stored {
            write_whole(Path::new(&path), &bytes)?;
        }
        Ok(ledger.generation)
    }
}
