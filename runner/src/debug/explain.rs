//! Adds to a crash or a timeout the place where it happened.

use super::symbols::{Place, Symbols};
use super::{Stack, dump};
use crate::catalog::parent_name;
use crate::image::Image;
use crate::record::{CaseResult, Failure, FailureKind, Status};

const SHOWN_FRAMES: usize = 8;
const IDLE_FUNCTIONS: [&str; 5] = [
    "arch_cpu_idle",
    "arch_cpu_atomic_idle",
    "k_cpu_idle",
    "idle",
    "z_arm_cpu_idle",
];

fn failure_of(case: &mut CaseResult, kind: FailureKind) -> Option<&mut Failure> {
    match &mut case.status {
        Status::Failed(failure) if failure.kind == kind => Some(failure),
        _ => None,
    }
}

pub fn has_timed_out(cases: &[CaseResult]) -> bool {
    cases
        .iter()
        .filter_map(CaseResult::failure)
        .any(|failure| failure.kind == FailureKind::Timeout)
}

/// The line of the user's own code that was running, and what it had called.
fn summary(places: &[Option<Place>]) -> Option<String> {
    let own = places
        .iter()
        .position(|place| place.as_ref().is_some_and(|place| place.is_application));
    let index = own.or(places.iter().position(Option::is_some))?;
    let place = places[index].as_ref()?;
    Some(match index.checked_sub(1).map(|callee| &places[callee]) {
        None => format!("in {place}"),
        Some(Some(callee)) => format!("in {}(), called from {place}", callee.function),
        Some(None) => format!("in a call from {place}"),
    })
}

fn add_place(failure: &mut Failure, joiner: &str, places: &[Option<Place>]) {
    let Some(summary) = summary(places) else {
        return;
    };
    // A note on settings, in parentheses, stays last.
    let end = failure
        .message
        .find(" (the firmware went on")
        .unwrap_or(failure.message.len());
    failure
        .message
        .insert_str(end, &format!("{joiner} {summary}"));
    // What calls the test is ztest, which tells nobody anything.
    let known: Vec<_> = places
        .iter()
        .flatten()
        .filter(|place| !place.function.ends_with("_wrapper"))
        .collect();
    let shown = &known[..known
        .iter()
        .rposition(|place| place.is_application)
        .map_or(known.len(), |last| last + 1)];
    if shown.len() > 1 {
        let lines = shown[shown.len().saturating_sub(SHOWN_FRAMES)..]
            .iter()
            .map(|place| format!("  in {place}"));
        *failure = lines.fold(failure.clone(), Failure::with_detail);
    }
}

/// Decodes the fault dumps in the output of crashed cases.
pub fn fault_dumps(cases: &mut [CaseResult], image: &Image) {
    for case in cases.iter_mut().filter(|case| case.failure().is_some()) {
        let Some(stack) = dump::stack_in(&case.output) else {
            continue;
        };
        // A failed __ASSERT has named a better place than that of its panic.
        let Some(failure) =
            failure_of(case, FailureKind::Crash).filter(|failure| !failure.message.contains(" @ "))
        else {
            continue;
        };
        Symbols::with(image, |symbols| {
            let mut places = symbols.places(&stack[..1]);
            if !places.iter().flatten().any(|place| place.is_application) {
                places = symbols.places(&stack);
            }
            add_place(failure, ",", &places);
        });
    }
}

pub fn crash(case: &mut CaseResult, stack: &Stack, image: &Image) {
    if let Some(failure) = failure_of(case, FailureKind::Crash) {
        Symbols::with(image, |symbols| {
            add_place(failure, ",", &symbols.places(stack))
        });
    }
}

/// `stacks` has one stack for each thread that could be seen.
pub fn hang(cases: &mut [CaseResult], stacks: &[Stack], image: &Image) {
    let threads = Symbols::with(image, |symbols| {
        Vec::from_iter(stacks.iter().map(|stack| symbols.places(stack)))
    })
    .unwrap_or_default();
    for case in cases {
        let name = parent_name(&case.name).to_owned();
        let Some(failure) = failure_of(case, FailureKind::Timeout) else {
            continue;
        };
        let interest = |places: &&Vec<Option<Place>>| {
            let is_spinning = places
                .first()
                .is_some_and(|place| place.as_ref().is_some_and(|place| place.is_application));
            let own = || places.iter().flatten().filter(|place| place.is_application);
            (
                is_spinning,
                own().any(|place| place.function.ends_with(&name)),
                own().next().is_some(),
            )
        };
        let Some(places) = threads.iter().max_by_key(interest) else {
            return;
        };
        if places
            .iter()
            .flatten()
            .take(2)
            .any(|place| IDLE_FUNCTIONS.contains(&place.function.as_str()))
        {
            failure.message += "; every thread is waiting";
        } else {
            add_place(failure, "; it was", places);
        }
    }
}
