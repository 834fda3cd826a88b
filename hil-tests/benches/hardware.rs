//! Times the runner on the virtual bench. These are not a physical board's times.
//!
//!     cargo bench --workspace --bench hardware [-- report|flash|handover|throughput|idle|list]

use std::fs;
use std::io::Read;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use hil_tests::lab::images::*;
use hil_tests::lab::timing::median;
use hil_tests::lab::{Lab, eventually};

const ROUNDS: usize = 21;

fn main() {
    let only = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    println!("| Measure | Median | Worst |\n|---|--:|--:|");
    let parts = [
        ("report", report as fn()),
        ("flash", flash),
        ("handover", handover),
        ("throughput", throughput),
        ("idle", idle),
        ("list", list),
    ];
    for (name, part) in parts {
        if only.as_ref().is_none_or(|only| only == name) {
            part();
        }
    }
}

/// Returns the median.
fn row(name: &str, times: Vec<Duration>) -> f64 {
    let worst = *times.iter().max().unwrap();
    let [middle, worst] = [median(times), worst].map(|time| time.as_secs_f64() * 1e3);
    println!("| {name} | {middle:.1} ms | {worst:.1} ms |");
    middle
}

/// When `last_words` pass the UART's TCP mirror.
fn time_of(lab: &Lab, last_words: &'static str) -> JoinHandle<Instant> {
    let mut mirror = TcpStream::connect(lab.board().uart_tcp_address()).unwrap();
    thread::spawn(move || {
        let (mut heard, mut buffer) = (String::new(), [0; 4096]);
        while !heard.contains(last_words) {
            let count = mirror.read(&mut buffer).unwrap();
            assert!(count > 0, "no `{last_words}` in:\n{heard}");
            heard += &String::from_utf8_lossy(&buffer[..count]);
        }
        Instant::now()
    })
}

fn report() {
    let lab = Lab::new(1);
    for (name, image, last_words) in [
        ("failure", &FAILING, "PROJECT EXECUTION FAILED"),
        ("crash", &CRASHING, "Halting system"),
    ] {
        let round = |_| {
            let last_byte = time_of(&lab, last_words);
            let mut running = lab.run(&**image).spawn();
            let status = running.child.wait().unwrap();
            let exited = Instant::now();
            assert_eq!(status.code(), Some(1));
            exited - last_byte.join().unwrap()
        };
        row(
            &format!("Last byte of a {name} to the runner's exit"),
            (0..ROUNDS).map(round).collect(),
        );
    }
}

/// As large as a small test of a real Zephyr, and different throughout for each `fill`.
fn of_30_kb(fill: u8, wait_ms: u32) -> PathBuf {
    let body = format!(
        "static const char filler[24000] = {{[0 ... 23999] = {fill}}};
         const char *volatile kept = filler; zassert_equal(*kept, {fill}); k_msleep({wait_ms});"
    );
    build(one_case(&format!("filled_with_{fill}"), &body))
}

fn flash() {
    let lab = Lab::new(1);
    let images = [of_30_kb(1, 0), of_30_kb(2, 0)];
    let flash_time = |image: &Path, is_unchanged: bool| {
        let bench = lab.run(image).finish().is(0, "test_it=pass").image()["bench"].take();
        assert_eq!(bench["flash_skipped"], is_unchanged);
        Duration::from_secs_f64(bench["flash_seconds"].as_f64().unwrap())
    };
    let round = |image: &PathBuf| (flash_time(image, false), flash_time(image, true));
    let (changed, unchanged) = images.iter().cycle().take(ROUNDS).map(round).unzip();
    let size = images[0]
        .join("zephyr/zephyr.bin")
        .metadata()
        .unwrap()
        .len();
    let ratio = row(
        &format!("Flash phase, changed image of {size} bytes"),
        changed,
    ) / row("Flash phase, unchanged image", unchanged);
    println!("| Changed to unchanged | {ratio:.1} times | |");
}

fn handover() {
    let lab = Lab::new(1);
    let (first, next) = (of_30_kb(3, 800), of_30_kb(1, 0));
    let round = |_| {
        let verdict = time_of(&lab, "PROJECT EXECUTION SUCCESSFUL");
        let holder = lab.run(&first).args("--verbose").spawn();
        holder.wait_until_it_says("START - ");
        let writes = lab.board().flash_routine_calls();
        let waiter = lab.run(&next).spawn();
        let verdict = verdict.join().unwrap();
        while lab.board().flash_routine_calls() == writes {
            thread::sleep(Duration::from_millis(1));
        }
        let time = verdict.elapsed();
        for run in [holder, waiter] {
            run.finish().is(0, "test_it=pass");
        }
        time
    };
    row(
        "Verdict to another process's first flash write",
        (0..ROUNDS).map(round).collect(),
    );
}

fn throughput() {
    let images = [4, 5, 6, 7].map(|fill| of_30_kb(fill, 10_000));
    let [one, four] = [1, 4].map(|boards| {
        let lab = Lab::new(boards);
        let run = images[1..]
            .iter()
            .fold(lab.run(&images[0]), |run, image| run.arg(image));
        let started = Instant::now();
        assert_eq!(run.finish().says("4 passed").code, Some(0));
        let seconds = started.elapsed().as_secs_f64();
        println!("| Four tests of 10 s on a bench of {boards} | {seconds:.2} s | |");
        seconds
    });
    println!(
        "| Throughput of 4 boards to 1 | {:.2} times | |",
        one / four
    );
}

/// Of a process and all of its descendants.
fn cpu_seconds(pid: &str) -> f64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let of_thread = |thread: fs::DirEntry| {
        let read = |name| fs::read_to_string(thread.path().join(name)).unwrap();
        let nanoseconds: f64 = read("schedstat")
            .split(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        nanoseconds / 1e9
            + read("children")
                .split_whitespace()
                .map(cpu_seconds)
                .sum::<f64>()
    };
    threads.map(of_thread).sum()
}

fn idle() {
    let sleeper = || one_case("sleeper", "k_msleep(600000);");
    let over_rtt = sleeper()
        .define("CONFIG_USE_SEGGER_RTT=y")
        .define("CONFIG_RTT_CONSOLE=y");
    for (console, image, count) in [("UART", build(sleeper()), 32), ("RTT", build(over_rtt), 4)] {
        let lab = Lab::new(count);
        // One path counts once, however often it is given.
        let link = |number| {
            let link = lab.path(&format!("image-{number}"));
            std::os::unix::fs::symlink(&image, &link).unwrap();
            link
        };
        let run = (1..count).fold(lab.run(&image), |run, number| run.arg(link(number)));
        let mut running = run.args("--verbose --timeout 10m").spawn();
        let said = || fs::read_to_string(running.dir.path().join("said")).unwrap();
        eventually("every board's case", || {
            said().matches("START - ").count() == count
        });
        thread::sleep(Duration::from_secs(2));
        let pid = running.child.id().to_string();
        let before = cpu_seconds(&pid);
        thread::sleep(Duration::from_secs(10));
        let percent = (cpu_seconds(&pid) - before) * 10.0;
        println!(
            "| Waiting on {count} silent boards, over {console} | {percent:.2}% of a core | |"
        );
        running.child.kill().unwrap();
        running.child.wait().unwrap();
    }
}

fn list() {
    let lab = Lab::new(4);
    for command in ["list", "check", "hold -- true"] {
        let round = |_| {
            hil_tests::lab::timing::time(
                lab.bench(command)
                    .command
                    .stderr(std::process::Stdio::null()),
            )
        };
        row(
            &format!("`bench {command}`, four boards"),
            (0..ROUNDS).map(round).collect(),
        );
    }
}
