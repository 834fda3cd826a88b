//! Whether an image is run at all, and what is reported in its place if not.

use ztest_core::error::Error;
use ztest_core::record::{Failure, FailureKind, Status};
use ztest_core::text::shell_line;
use ztest_device::bench::board::offers;
use ztest_zephyr::image::{HarnessKind, Image, Origin};

use super::Context;
use crate::run::Test;
use ztest_plan::candidate::Venue;

/// twister only builds a scenario whose harness it does not know, so a slip would pass unseen.
fn near_miss(harness: &str) -> Option<&'static str> {
    ["console", "ztest", "test", "pytest"]
        .into_iter()
        .find(|known| strsim::osa_distance(known, &harness.to_lowercase()) <= 1)
}

fn twister_hint(image: &Image) -> String {
    let is_in_container = image.origin == Origin::Container;
    let mut words = vec!["twister"];
    if is_in_container && image.path.is_dir() {
        words.extend([
            "--test-only",
            "-O",
            image.path.to_str().unwrap_or("twister-out"),
        ]);
    }
    words.extend(["-p", image.board()]);
    // A build of west's is named after its directory, which is no scenario.
    if is_in_container || image.is_twisters() {
        words.extend(["-s", &image.scenario]);
    } else {
        words.extend(["-T", "APPLICATION"]);
    }
    format!("run it with `{}`", shell_line(words))
}

pub fn refusal(test: &Test, context: &Context) -> Option<Status> {
    let (image, options) = (&test.image, &context.options);
    let settings = &image.settings;
    let skipped = |reason: String| Some(Status::Skipped { reason });
    let unsupported = |why: String, hint: String| {
        if options.allow_unsupported {
            let reason = format!("{why}; {hint}");
            return Some(Status::NotRun { reason });
        }
        let hint = format!("{hint}; --allow-unsupported lets the run pass without it");
        Some(Status::Failed(
            Failure::new(FailureKind::Unsupported, why).with_hint(hint),
        ))
    };

    match (
        options.quarantine.reason_for(test),
        options.quarantine_verify,
    ) {
        (Some(reason), false) => {
            return Some(Status::Quarantined {
                reason: reason.to_owned(),
            });
        }
        (None, true) => {
            let reason = "not in quarantine".to_owned();
            return Some(Status::NotRun { reason });
        }
        _ => {}
    }
    if settings.build == Some(false) {
        return unsupported(
            "ztest-runner does not run a scenario that borrows another's image".to_owned(),
            twister_hint(image),
        );
    }
    if let Some(status) = image
        .build_status
        .clone()
        .or(test.refusal.clone().map(Status::from))
    {
        return Some(status);
    }
    if let Some(is_on_board) = options
        .is_on_board
        .filter(|wanted| *wanted != (test.venue == Venue::Board) && test.venue != Venue::Nowhere)
    {
        let (wanted, built_for) = if is_on_board {
            ("a board", "a simulator")
        } else {
            ("a simulator", "a board")
        };
        return Some(Status::Failed(
            Error::usage(format!(
                "this test is for {wanted}, but its image is for {built_for}"
            ))
            .with_hint(
                "give the ztest a `target_compatible_with`, or choose its `image` with select()",
            )
            .into(),
        ));
    }
    // A board's fixtures are a matter of finding the right board.
    let is_offered = |wanted: &&str| {
        test.venue == Venue::Board || offers(&context.bench.settings.fixtures, wanted)
    };
    match (
        settings.harness(),
        settings.fixtures().find(|fixture| !is_offered(fixture)),
    ) {
        _ if settings.is_build_only() => skipped("build only".to_owned()),
        _ if test.venue == Venue::Qemu && settings.excludes_qemu() => {
            skipped("build only, as `simulation_exclude` names qemu".to_owned())
        }
        _ if settings.slow == Some(true) && !options.enable_slow => {
            skipped("slow; --enable-slow runs it".to_owned())
        }
        (_, Some(fixture)) => skipped(format!(
            "needs the fixture {fixture}; `--fixture {fixture}` offers it"
        )),
        (HarnessKind::Manual(name), _) if let Some(meant) = near_miss(name) => {
            Some(Status::Failed(
                Error::usage(format!("there is no `{name}` harness"))
                    .with_hint(format!("did you mean `{meant}`?"))
                    .into(),
            ))
        }
        (HarnessKind::Manual(name), _) => skipped(format!(
            "build only, as the `{name}` harness needs a person or equipment"
        )),
        (HarnessKind::Unsupported(name), _) => unsupported(
            format!("ztest-runner does not run the {name} harness"),
            twister_hint(image),
        ),
        _ if settings.lacks_shell_commands() => {
            skipped("build only, as the scenario has no shell commands".to_owned())
        }
        _ if settings.takes_input() && image.config.has("RTT_CONSOLE") => unsupported(
            "ztest-runner cannot type into an RTT console".to_owned(),
            "build it with its shell and its console on a UART".to_owned(),
        ),
        _ if settings.sidecar.is_some() => unsupported(
            "ztest-runner does not start a scenario's `sidecar`".to_owned(),
            twister_hint(image),
        ),
        _ if !image.possible_scenarios.is_empty() && !settings.has_signature() => {
            Some(Status::Failed(
                Error::usage("the scenarios of this application look for different output")
                    .with_hint(format!(
                        "--scenario says which one this build is: {}",
                        image.possible_scenarios.join(", ")
                    ))
                    .into(),
            ))
        }
        _ if test.venue == Venue::Nowhere => unsupported(
            format!("ztest-runner cannot run images for {}", image.board()),
            "only native programs, QEMU and boards with a flasher are run".to_owned(),
        ),
        _ if image.config.has("ZTEST_SHELL") => unsupported(
            "the image is built with CONFIG_ZTEST_SHELL, so it runs nothing by itself".to_owned(),
            "build it with CONFIG_ZTEST_SHELL=n".to_owned(),
        ),
        // Bad patterns are reported before a board is flashed.
        _ => image.expectations(&options.judging).err().map(Status::from),
    }
}
