//! Runs chosen cases of an unmodified image. Breakpoints intercept the two functions by which ztest
//! decides whether to run a suite or a case.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde::{Deserialize, Serialize};
use ztest_core::catalog::Catalog;
use ztest_core::error::{Error, ErrorKind};
use ztest_zephyr::image::Image;

use super::{Abi, Debugger};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selector {
    pub abi: Abi,
    /// `z_ztest_should_suite_run(state, suite)`
    suite_hook: u64,
    /// `z_ztest_should_test_run(suite_name, case_name)`
    case_hook: u64,
    /// By the address of the suite's record.
    suites: BTreeMap<u64, SuiteAnswer>,
    /// For each chosen case, the addresses of its suite's name and of its own.
    cases: BTreeSet<(u64, u64)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum SuiteAnswer {
    Yes,
    AskPredicate(u64),
    /// `run_count` is the address of the suite's count of runs.
    /// We set it, or ztest would fail the run.
    No {
        run_count: u64,
    },
}

impl Selector {
    /// Link-time optimisation may inline the two functions, and a breakpoint would then never be hit.
    pub fn is_possible(image: &Image) -> bool {
        let has_hooks = image
            .elf
            .as_ref()
            .is_some_and(|elf| elf.hooks.is_some() && Abi::of(elf.architecture).is_some());
        has_hooks
            && image.cases.is_some()
            && !image.config.has("LTO")
            && !image.config.has("BIG_ENDIAN")
    }

    /// None when `chosen` is all of the image's cases, which needs no breakpoint.
    pub fn new(image: &Image, chosen: &Catalog) -> Result<Option<Self>, Error> {
        if image
            .cases
            .as_ref()
            .is_none_or(|known| known.len() == chosen.len())
        {
            return Ok(None);
        }
        let unreadable = || {
            Error::new(
                ErrorKind::Unsupported,
                format!("cannot read ztest's records from {}", image.file.display()),
            )
        };
        Self::read(image, chosen).map(Some).ok_or_else(unreadable)
    }

    fn read(image: &Image, chosen: &Catalog) -> Option<Self> {
        let elf = image.elf.as_ref()?;
        let (abi, (suite_hook, case_hook), records) =
            (Abi::of(elf.architecture)?, elf.hooks?, image.records()?);
        let (mut suites, mut cases) = (BTreeMap::new(), BTreeSet::new());
        for (name, suite) in &records.suites {
            let answer = match (chosen.count_in(name), suite.predicate) {
                (0, _) => SuiteAnswer::No {
                    run_count: suite.stats,
                },
                (_, 0) => SuiteAnswer::Yes,
                (_, predicate) => SuiteAnswer::AskPredicate(abi.code_address(predicate)),
            };
            suites.insert(suite.address, answer);
            let name_pointers = chosen
                .cases_in(name)
                .filter_map(|case| records.case_names.get(&(name.clone(), case.to_owned())));
            cases.extend(name_pointers.map(|case| (suite.name_pointer, *case)));
        }
        Some(Self {
            abi,
            suite_hook: abi.code_address(suite_hook),
            case_hook: abi.code_address(case_hook),
            suites,
            cases,
        })
    }

    pub fn breakpoints(&self) -> [u64; 2] {
        [self.suite_hook, self.case_hook]
    }

    /// Returns our answer from the function at the breakpoint, so the core never has to step over
    /// it. Returns false if the core halted for another reason.
    pub fn answer(&self, core: &mut impl Debugger) -> io::Result<bool> {
        let Abi {
            word,
            pc,
            sp,
            link,
            first_argument,
            ..
        } = self.abi;
        let at = core.register(pc)?;
        if !self.breakpoints().contains(&at) {
            return Ok(false);
        }
        let stack = core.register(sp)?;
        let mut argument = |index: u16| match link {
            Some(_) => core.register(first_argument + index),
            None => core.read_word(stack + u64::from(index + 1) * word as u64, word),
        };
        let arguments = (argument(0)?, argument(1)?);
        let should_run = match self
            .suites
            .get(&arguments.1)
            .filter(|_| at == self.suite_hook)
        {
            // The predicate takes the same first argument, so we can jump straight to it.
            Some(SuiteAnswer::AskPredicate(predicate)) => {
                return core.set_register(pc, *predicate).map(|()| true);
            }
            Some(SuiteAnswer::No { run_count }) => core
                .write(*run_count, &1u32.to_le_bytes())
                .map(|()| false)?,
            Some(SuiteAnswer::Yes) => true,
            None => self.cases.contains(&arguments),
        };
        let caller = match link {
            Some(link) => core.register(link)?,
            None => core
                .set_register(sp, stack + word as u64)
                .and_then(|()| core.read_word(stack, word))?,
        };
        core.set_register(first_argument, should_run.into())?;
        core.set_register(pc, self.abi.code_address(caller))?;
        Ok(true)
    }
}
