//! Adds to a crash or a timeout the place where it happened.

use ztest_core::catalog::parent_name;
use ztest_core::record::{CaseResult, Failure, FailureKind, FaultAddresses, Status};
use ztest_zephyr::image::Image;

use super::Stack;
use super::symbols::{Place, Symbols};
use super::unwind::MAX_FRAMES;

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

/// Which frame to show from inside the kernel or a library.
#[derive(Clone, Copy, PartialEq)]
enum Callee {
    /// The function that crashed, with its line.
    Innermost,
    /// The function that the user's code called, such as `k_sem_take`.
    Outermost,
}

/// The line of the user's own code that was running, and what it had called.
fn summary(places: &[Option<Place>], callee: Callee) -> Option<String> {
    let own = places
        .iter()
        .position(|place| place.as_ref().is_some_and(|place| place.is_application));
    let index = own.or(places.iter().position(Option::is_some))?;
    let place = places[index].as_ref()?;
    Some(match (&places[..index], callee) {
        ([], _) => format!("in {place}"),
        ([Some(innermost), ..], Callee::Innermost) => {
            format!("in {innermost}, called from {place}")
        }
        ([.., Some(called)], _) => format!("in {}(), called from {place}", called.function),
        ([.., None], _) => format!("in a call from {place}"),
    })
}

fn add_place(failure: &mut Failure, joiner: &str, places: &[Option<Place>], callee: Callee) {
    let Some(summary) = summary(places, callee) else {
        return;
    };
    failure.message += &format!("{joiner} {summary}");
    // Drop the frames that called the user's code. They are ztest's, and explain nothing.
    let mut shown: Vec<_> = places.iter().flatten().collect();
    if let Some(last) = shown.iter().rposition(|place| place.is_application) {
        shown.truncate(last + 1);
    }
    shown.dedup_by(|outer, inner| outer.function == inner.function);
    if shown.len() > 1 {
        let mut lines: Vec<_> = shown[shown.len().saturating_sub(SHOWN_FRAMES)..]
            .iter()
            .map(|place| format!("  in {place}"))
            .collect();
        lines.extend(failure.detail.lines().map(str::to_owned));
        failure.detail = lines.join("\n");
    }
}

/// Turns the addresses of each crashed case's fault dump into source lines.
pub fn fault_dumps(cases: &mut [CaseResult], image: &Image) {
    for case in cases {
        if let Some(failure) = failure_of(case, FailureKind::Crash)
            && let Some(addresses) = failure.addresses.take()
        {
            Symbols::with(image, |symbols| {
                let places = places_of(&addresses, symbols);
                add_place(failure, ",", &places, Callee::Innermost);
            });
        }
    }
}

fn places_of(addresses: &FaultAddresses, symbols: &Symbols) -> Vec<Option<Place>> {
    let at_pc = symbols.places(&[Some(addresses.pc)]);
    let mut callers = addresses.callers.clone();
    // A call trace misses the caller of a bad pointer or of a frameless function.
    // The link register has it.
    let needs_link = if callers.is_empty() {
        !at_pc.iter().flatten().any(|place| place.is_application)
    } else {
        at_pc == [None] && callers.first() != addresses.link.as_ref()
    };
    if needs_link {
        callers.splice(..0, addresses.link);
    }
    // Subtract 1, since a return address may belong to the line after the call.
    let calls: Stack = callers.iter().map(|at| at.checked_sub(1)).collect();
    [at_pc, symbols.places(&calls)].concat()
}

/// Adds the place at which a native program got its fatal signal.
pub fn crash(case: &mut CaseResult, stack: &Stack, image: &Image) {
    let Some(failure) = failure_of(case, FailureKind::Crash) else {
        return;
    };
    // No test has so many frames unless it recurses without end.
    if stack.len() >= MAX_FRAMES {
        failure.message += ", most likely from a stack overflow";
    }
    Symbols::with(image, |symbols| {
        add_place(failure, ",", &symbols.places(stack), Callee::Innermost)
    });
}

/// `stacks` has one stack for each thread that could be seen.
pub fn hang(cases: &mut [CaseResult], stacks: &[Stack], image: &Image) {
    let threads = Symbols::with(image, |symbols| {
        stacks
            .iter()
            .map(|stack| symbols.places(stack))
            .collect::<Vec<_>>()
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
            add_place(failure, "; it was", places, Callee::Outermost);
        }
    }
}
