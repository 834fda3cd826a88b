//! Chooses the flasher, and the way to start the image after flashing.

use std::path::Path;

use ztest_core::error::Error;

use super::options::{Known, Options};
use super::programs::programs_behind_west;
use super::{
    Plan, Start, Step, Task, custom, esp32, jlink, launcher, nordic, openocd, probe_rs,
    programs_of, pyocd, stm32, west,
};

/// These flashers work with most probes, so they are the fallback if probe-rs does
/// not know the chip.
const GENERAL_RUNNERS: [&str; 2] = ["pyocd", "openocd"];

type Planner = fn(&Task) -> Result<Plan, Error>;

/// The flashers that we can drive without west.
fn built_in(runner: &str) -> Option<(&'static Known, Planner)> {
    Some(match runner {
        "probe-rs" => (&probe_rs::KNOWN, probe_rs::plan),
        "openocd" => (&openocd::KNOWN, openocd::plan),
        "jlink" => (&jlink::KNOWN, jlink::plan),
        "pyocd" => (&pyocd::KNOWN, pyocd::plan),
        "nrfjprog" => (&nordic::NRFJPROG, |task| {
            nordic::plan(task, nordic::Program::Nrfjprog)
        }),
        "nrfutil" => (&nordic::NRFUTIL, |task| {
            nordic::plan(task, nordic::Program::Nrfutil)
        }),
        "esp32" => (&esp32::KNOWN, esp32::plan),
        "stm32cubeprogrammer" => (&stm32::KNOWN, stm32::plan),
        _ => return None,
    })
}

impl Task<'_> {
    pub async fn plan(&self) -> Result<Plan, Error> {
        self.board.flashing.withhold_arguments();
        let mut plan = self.plan_flashing().await?;
        if self.starts_by_probe() && !plan.is_by_probe_rs() {
            plan.start = Start::Gate(probe_rs::start_only(self)?);
        }
        Ok(plan)
    }

    async fn plan_flashing(&self) -> Result<Plan, Error> {
        let flashing = &self.board.flashing;
        if flashing.command.is_some() {
            return Ok(self.with_resets(custom::plan(self)?, None));
        }
        let default = self.default_runner().unwrap_or("probe-rs");
        let runner = flashing.runner.as_deref().unwrap_or(default);
        if let Some(launcher) = self.launcher_for(runner) {
            let plan = launcher::plan(self, launcher, runner)?;
            return Ok(self.with_resets(plan, None));
        }
        if let Some(missing) = self.missing_default(default) {
            return self.step_in(missing);
        }
        let Some((known, plan)) = built_in(runner) else {
            let runner = match runner {
                "west" => self.default_runner(),
                other => Some(other.strip_prefix("west:").unwrap_or(other)),
            };
            return Ok(self.with_resets(west::plan(self, runner).await?, runner));
        };
        let Some(refusal) = self.refusal_of_build_arguments(known) else {
            return plan(self);
        };
        match west::plan(self, Some(runner)).await {
            Ok(plan) => Ok(self.with_resets(plan, None)),
            Err(error) => {
                Err(error.with_detail(format!("west is needed because {}", refusal.message)))
            }
        }
    }

    /// Returns an error if the build has a flasher argument that we do not know. West will know it.
    fn refusal_of_build_arguments(&self, known: &'static Known) -> Option<Error> {
        let mut built = (self.domains.iter()).filter_map(|domain| domain.args.get(known.runner));
        built.find_map(|arguments| Options::parse(known, arguments, &[]).err())
    }

    /// zephyr-bazel's launcher takes the place of west, and runs a board's own Python runner.
    fn launcher_for(&self, runner: &str) -> Option<&Path> {
        let launcher = self.settings.launcher.as_deref()?;
        let is_boards_own =
            self.main().has_runner_source && self.main().flash_runner.as_deref() == Some(runner);
        let needs_west = built_in(runner)
            .is_none_or(|(known, _)| self.refusal_of_build_arguments(known).is_some());
        (is_boards_own || needs_west).then_some(launcher)
    }

    /// Adds ways to reset the board, for a `plan` whose flasher starts the image when it likes.
    /// `runner` is the flasher that west was told to use.
    fn with_resets(&self, mut plan: Plan, runner: Option<&str>) -> Plan {
        if self.user_says(&["--no-reset"]) || self.starts_by_probe() {
            return plan;
        }
        plan.resets.by_probe = probe_rs::start_if_on_board(self);
        // If we could have driven the tool ourselves, we also know how it resets this board.
        let own_plan = runner.and_then(built_in).map(|(_, plan)| plan(self));
        match own_plan {
            Some(Ok(Plan {
                start: Start::Rts, ..
            })) => plan.start = Start::Rts,
            Some(Ok(Plan {
                start: Start::Command(reset),
                ..
            })) => plan.resets.by_tool = Some(reset),
            _ => {}
        }
        plan
    }

    /// Returns an error if the default flasher is not installed and another may replace it. A
    /// flasher that the user named, or gave arguments to, is never replaced.
    fn missing_default(&self, default: &str) -> Option<Error> {
        let flashing = &self.board.flashing;
        let may_be_replaced = flashing.runner.is_none()
            && flashing.runner_params.is_empty()
            && self.board.probe.is_some()
            && !["probe-rs", "esp32"].contains(&default);
        if !may_be_replaced {
            return None;
        }
        let mut needed = [programs_behind_west(default), programs_of(default)].into_iter();
        needed.find_map(|names| match names[..] {
            [] => None,
            _ => self.program_among(&names, default).err(),
        })
    }

    fn step_in(&self, missing: Error) -> Result<Plan, Error> {
        let Err(uncertain) = probe_rs::check_chip(self) else {
            return probe_rs::plan(self);
        };
        let others = GENERAL_RUNNERS.into_iter();
        let mut others = others.filter(|runner| self.main().args.contains_key(*runner));
        let other_plan = others.find_map(|runner| {
            let (_, plan) = built_in(runner)?;
            plan(self).ok()
        });
        other_plan.ok_or_else(|| {
            Error::bench(format!(
                "{}; probe-rs cannot step in, since {}",
                missing.message, uncertain.message
            ))
            .with_advice_of(uncertain)
            .with_advice_of(missing)
        })
    }

    /// RTT and breakpoints need probe-rs attached during the test, whichever tool
    /// does the flashing.
    pub(super) fn starts_by_probe(&self) -> bool {
        self.rtt_block.is_some() || self.selector.is_some()
    }

    /// Whether probe-rs can set the breakpoints that choose cases on this board.
    pub fn can_choose_cases(&self) -> bool {
        probe_rs::can_reach(self)
    }

    /// Predicts [`Self::can_choose_cases`] from the build and the command line,
    /// before a board is chosen.
    pub fn promises_choice_of_cases(&self) -> bool {
        // Most boards that esptool flashes have no probe.
        let has_probe = self.settings.probe.is_some() || self.default_runner() != Some("esp32");
        has_probe && probe_rs::may_know_chip(self)
    }

    /// Starts the board again after `first` has flashed it.
    pub fn restart(&self, first: &Plan) -> Result<Plan, Error> {
        if first.is_by_probe_rs() {
            return probe_rs::plan_without_wiping(self);
        }
        let start = Start::Gate(probe_rs::start_only(self)?);
        Ok(Plan::new(&first.flasher, Vec::new(), start))
    }

    /// The step that prints a hung board's stack. None for a processor that we cannot unwind.
    pub fn stack_step(&self) -> Option<Step> {
        probe_rs::stack_step(self)
    }
}
