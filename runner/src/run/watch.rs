//! Feeds one boot's console to a judge, until the outcome is certain or time is up.

use std::pin::pin;
use std::time::Duration;

use tokio::task::coop::consume_budget;
use tokio::time::{Instant, sleep_until};
use ztest_core::judge::{Ending, Expectations, Judge, Start, Verdict};
use ztest_device::target::{Output, Session};

use super::Context;
use super::tap::Tap;

/// More than any pipe holds: output past this was printed after the time was up.
const MAX_OVERRUN: usize = 2 << 20;

/// A wait that lasts this long says what it is for.
const LONG_WAIT: Duration = Duration::from_millis(500);

/// When an image's time is up, and the limit to name then.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub at: Instant,
    pub limit: Duration,
}

/// What the judge is waiting for, so that a long wait can be explained once.
#[derive(Default)]
struct Wait {
    current: Option<(&'static str, Instant)>,
    explained: Option<&'static str>,
}

impl Wait {
    fn update(&mut self, waiting_for: Option<&'static str>) {
        if waiting_for != self.current.map(|(what, _)| what) {
            tracing::debug!("waiting for {}", waiting_for.unwrap_or("the next result"));
            self.current = waiting_for.map(|what| (what, Instant::now()));
        }
    }

    async fn until_long(&mut self) -> &'static str {
        match self.current {
            Some((what, since)) if self.explained != Some(what) => {
                sleep_until(since + LONG_WAIT).await;
                self.explained.insert(what)
            }
            _ => std::future::pending().await,
        }
    }
}

pub async fn watch(
    console: &mut impl Session,
    expectations: Expectations,
    deadline: Option<Deadline>,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Verdict {
    // A saved log is judged whole: its timing is not the firmware's.
    let is_live = expectations.start != Start::Unmarked;
    let is_heard_out = !expectations.exits && expectations.harness.is_ztest();
    let mut judge = Judge::new(expectations);
    let started = Instant::now();
    let mut stop_requested = pin!(context.stop.requested());
    let mut timer = pin!(sleep_until(started));
    let mut overrun = 0;
    let mut wait = Wait::default();
    let ending = loop {
        if let Some(input) = judge.take_input(started.elapsed()) {
            tracing::debug!("typing {input:?}");
            if let Err(error) = console.send(input.as_bytes()) {
                break Ending::Fault(error.into());
            }
        }
        let case_limit = context.options.case_timeout.zip(judge.running());
        let next_end = [
            judge
                .enough_at()
                .filter(|_| is_live)
                .map(|at| (started + at, Ending::Stopped)),
            case_limit
                .map(|(limit, (_, since))| (started + since + limit, Ending::CaseTimedOut(limit))),
            deadline.map(|deadline| {
                let extended = deadline.at + judge.extra_time();
                let latest = context.options.hard_deadline.unwrap_or(extended);
                let at = extended.min(latest).max(deadline.at);
                (at, Ending::TimedOut(deadline.limit))
            }),
        ];
        let next_end = next_end.into_iter().flatten().min_by_key(|(at, _)| *at);
        if let Some((at, _)) = next_end.as_ref().filter(|(at, _)| *at != timer.deadline()) {
            timer.as_mut().reset(*at);
        }
        let quiet_period = context.options.judging.quiet_period;
        console.set_passed(judge.has_passed_so_far().then_some(quiet_period));
        let input_due_at = judge.input_due_at().map(|at| started + at);
        // A console that always has more must leave room for the timer and for other images.
        consume_budget().await;
        tokio::select! {
            biased;
            reason = &mut stop_requested => break reason.ending(),
            output = console.read() => match output {
                Output::Bytes(bytes) => {
                    tap.copy(bytes);
                    judge.feed(bytes, started.elapsed());
                    if let Some(note) = judge.take_note() {
                        tap.progress.note(&note);
                    }
                    wait.update(judge.waiting_for().filter(|_| is_live));
                    if let Some((case, _)) = judge.running() {
                        tap.progress.activity(case);
                    }
                    tap.idle_slot.take_if(|_| is_heard_out && judge.has_passed_so_far());
                    if context.fails_at_once() && judge.has_failure() {
                        context.stop.fail_fast();
                    }
                    // Waiting output is read first, so that our own delay is not charged to the firmware.
                    let overdue = next_end.filter(|(at, _)| *at < Instant::now());
                    overrun = if overdue.is_some() { overrun + bytes.len() } else { 0 };
                    if let Some((_, ending)) = overdue.filter(|_| overrun > MAX_OVERRUN) {
                        break ending;
                    }
                }
                Output::Ended(ending) => break ending,
            },
            what = wait.until_long() => tap.progress.note(&format!("waiting for {what}")),
            () = &mut timer, if next_end.is_some() => break next_end.map_or(Ending::Stopped, |(_, ending)| ending),
            Some(()) = async { sleep_until(input_due_at?).await; Some(()) } => {}
        }
    };
    let ending = match ending {
        Ending::TimedOut(_) | Ending::CaseTimedOut(_) => {
            console.explain_timeout().map_or(ending, Ending::Fault)
        }
        other => other,
    };
    judge.finish(
        ending,
        if is_live {
            started.elapsed()
        } else {
            Duration::ZERO
        },
    )
}
