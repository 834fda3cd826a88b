//! The stages of one scenario's build: its filter, CMake, and the compilers.

use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use super::{Outcome, Recipe, Scenario, Sources};
use crate::work::{Stopped, Work};

/// CMake is given this for the run id, so that a new id does not make it run again.
const ANY_RUN_ID: &str = "ztest_run_id_to_be_filled_in_later";

/// The failures that twister takes as a skip.
static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    let region = r"region `(FLASH|ROM|RAM|ICCM|DCCM|SRAM|[di]ram\d_\d_seg)' overflowed by";
    let signing = r"Error: Image size \(.*\) \+ trailer \(.*\) exceeds requested size";
    Regex::new(&format!("{region}|{signing}")).unwrap()
});

pub struct Stages<'a> {
    pub sources: &'a Sources,
    pub scenario: &'a Scenario,
    pub recipe: &'a Recipe,
}

impl Stages<'_> {
    pub fn run(&self, work: &Work) -> Result<Outcome, Stopped> {
        let recipe = self.recipe;
        let filtered = || {
            let filter = recipe.filter.as_deref().unwrap_or_default();
            Outcome::LeftOut(format!("its filter is false: {filter}"))
        };
        if let Some(arguments) = &recipe.filter_arguments {
            self.configure(work, arguments.clone())?;
            if !self.passes_filter(work)? {
                return Ok(filtered());
            }
            fs::remove_dir_all(&work.build_dir)?;
            fs::create_dir(&work.build_dir)?;
        }
        let (mut arguments, mut substitutions) = (recipe.arguments.clone(), Vec::new());
        // A board could still hold an earlier image, whose output the id tells apart.
        if recipe.is_board {
            let run_id = format!("{:032x}", fastrand::u128(..));
            arguments.push(format!("-DTC_RUNID={ANY_RUN_ID}"));
            substitutions.push((ANY_RUN_ID.to_owned(), run_id));
        }
        self.configure(work, arguments)?;
        if !self.passes_filter(work)? {
            return Ok(filtered());
        }
        match work.make(&substitutions) {
            Err(Stopped::Failed(ref printed))
                if !recipe.must_fit
                    && let Some(found) = OVERFLOW.captures(printed) =>
            {
                let region = found.get(1).map_or("imgtool", |region| region.as_str());
                return Ok(Outcome::Overflow(format!("{region} overflow")));
            }
            outcome => outcome?,
        }
        for (_, run_id) in substitutions {
            fs::write(format!("{}/run_id.txt", work.build_dir), run_id)?;
        }
        Ok(Outcome::Image)
    }

    fn configure(&self, work: &Work, mut arguments: Vec<String>) -> Result<(), Stopped> {
        let build_dir = &work.build_dir;
        if let Some(text) = &self.recipe.extra_conf {
            fs::create_dir(format!("{build_dir}/twister"))?;
            fs::write(format!("{build_dir}/twister/testsuite_extra.conf"), text)?;
        }
        for argument in &mut arguments {
            *argument = argument.replace("@BUILD@", build_dir);
        }
        arguments.insert(0, format!("-B{build_dir}"));
        work.configure(&arguments)
    }

    fn passes_filter(&self, work: &Work) -> Result<bool, Stopped> {
        let (Some(filter), Some(python)) = (&self.recipe.filter, &work.builder.python) else {
            return Ok(true);
        };
        let (helper, platform) = (&self.sources.helper, &self.scenario.platform);
        let arch = &self.recipe.arch;
        let step = work.step([
            python,
            helper,
            "filter",
            &work.build_dir,
            platform,
            arch,
            filter,
        ]);
        Ok(work.output_of(&step)?.lines().last() != Some("False"))
    }
}
