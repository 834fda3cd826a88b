//! zephyr-bazel's launcher, which flashes through west's Python runners and starts the image itself.

use std::path::Path;

use ztest_core::error::Error;
use ztest_zephyr::image::absolute;

use super::{Plan, Start, Step, Task};

pub fn plan(task: &Task, launcher: &Path, runner: &str) -> Result<Plan, Error> {
    let flashing = &task.board.flashing;
    task.refuse_address(runner)?;
    task.refuse_recover(runner)?;
    if task.main().flash_runner.as_deref() != Some(runner) {
        return Err(Error::usage(format!("`{runner}` is not the runner of this board's `zephyr_runner_config`, and there is no west under Bazel")).with_hint("remove it from the hardware map or the command line"));
    }
    let serial = task.board.probe_serial();
    let step = Step::new(absolute(launcher))
        .args(serial.into_iter().flat_map(|serial| ["--dev-id", serial]))
        .args(flashing.erase.then_some("--erase"))
        .args(&flashing.runner_params);
    Ok(Plan::new(runner, vec![step], Start::ByFlasher))
}
