//! For benchmarks: times a command beside its floor.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub fn print_header() {
    println!("| Work | Floor | Runner | Added | Ratio |\n|---|--:|--:|--:|--:|");
}

pub fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).status().unwrap();
    assert!(status.success(), "{command:?} {status}");
    started.elapsed()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub fn compare(name: &str, rounds: usize, floor: &mut Command, runner: &mut Command) {
    compare_times(name, rounds, || time(floor), || time(runner));
}

/// The two take turns, so that the machine's load falls on both alike.
pub fn compare_times(
    name: &str,
    rounds: usize,
    mut floor: impl FnMut() -> Duration,
    mut runner: impl FnMut() -> Duration,
) {
    let (floors, runs): (Vec<_>, Vec<_>) = (0..rounds).map(|_| (floor(), runner())).unzip();
    let [floor, run] = [floors, runs].map(|times| median(times).as_secs_f64() * 1e3);
    let ratio = match run / floor {
        ratio if ratio < 0.5 => format!("1/{:.1}", floor / run),
        ratio => format!("{ratio:.2}"),
    };
    println!(
        "| {name} | {floor:.1} ms | {run:.1} ms | {:.1} ms | {ratio} |",
        run - floor
    );
}
