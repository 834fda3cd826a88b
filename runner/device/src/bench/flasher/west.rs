//! `west flash`. We cannot control when it starts the image.

use std::collections::BTreeMap;
use std::time::Duration;

use memchr::memmem;
use tokio::sync::Mutex;
use ztest_core::error::Error;

use super::tool::Tool;
use super::{Plan, Start, Step, Task, openocd};

const HELP_TIMEOUT: Duration = Duration::from_secs(30);

/// Arguments by which a hardware map selects its board itself.
const SELECTIONS: &[&str] = &[
    "--dev-id",
    "--snr",
    "--probe=",
    "sn=",
    "--esp-device",
    "--bossac-port",
];
const WIPES: [&str; 2] = ["--erase", "--recover"];

pub async fn plan(task: &Task<'_>, runner: Option<&str>) -> Result<Plan, Error> {
    let (flashing, name) = (&task.board.flashing, runner.unwrap_or(""));
    let program = task.program(&runner.map_or("west".to_owned(), |name| format!("west:{name}")))?;
    task.refuse_address("west")?;
    check_build(task)?;

    // The option's name depends on Zephyr's version, not on west's.
    let help = Step::new(&program).args(["flash", "-h"]);
    let is_recent = says(help, "--no-rebuild").await?;
    let no_rebuild = if is_recent {
        "--no-rebuild"
    } else {
        "--skip-rebuild"
    };
    let west = Step::new(program)
        .args([
            flashing.west_subcommand.as_deref().unwrap_or("flash"),
            no_rebuild,
        ])
        .args(runner.into_iter().flat_map(|runner| ["-r", runner]));

    let mut arguments = precautions(task, name);
    if !task.user_says(SELECTIONS) && !task.user_says(openocd::SELECTIONS) {
        arguments.extend(selection(task, name, &west).await?);
    }
    arguments.extend(flashing.erase.then(|| "--erase".to_owned()));
    arguments.extend((flashing.recover && name != "pyocd").then(|| "--recover".to_owned()));
    arguments.extend_from_slice(task.platform_arguments(name));
    arguments.extend_from_slice(&flashing.runner_params);
    let is_wipe = |argument: &String| WIPES.contains(&argument.as_str());
    let wipes = arguments.iter().any(is_wipe);
    // West would log an error, flash nothing and exit with 0.
    if name == "openocd" && wipes && !has_argument(task, name, "--cmd-erase") {
        return Err(Error::usage(
            "west cannot erase this board with openocd, since it has no `--cmd-erase`",
        )
        .with_hint("use `--runner openocd`"));
    }

    // Flash each domain on its own. Given a whole sysbuild, west may erase before each domain, and
    // it looks for the domains where they were built.
    let dirs = match wipes || task.main().is_in_moved_sysbuild() {
        true => task
            .domains
            .iter()
            .filter_map(|domain| domain.dir.clone())
            .collect(),
        false => vec![task.image.top_dir()],
    };
    let mut flash = Vec::new();
    for dir in dirs {
        let step = west
            .clone()
            .args(["-d"])
            .path(&dir)
            .args(&flashing.west_params);
        flash.push(step.args(["--"]).args(&arguments));
        arguments.retain(|argument| !is_wipe(argument));
    }
    Ok(Plan {
        uses_port: ["esp32", "bossac"].contains(&name),
        ..Plan::new(
            format!("west:{name}").trim_end_matches(':'),
            flash,
            Start::ByFlasher,
        )
    })
}

fn check_build(task: &Task) -> Result<(), Error> {
    for domain in task.domains {
        let cache = (domain.dir.as_ref()).map(|dir| dir.join("CMakeCache.txt"));
        if !cache.as_ref().is_some_and(|cache| cache.exists()) {
            return Err(Error::usage(format!(
                "west flashes this board, and needs {}",
                cache.unwrap_or("a build directory".into()).display()
            ))
            .with_hint("give the whole build directory, or another --runner"));
        }
        if let Some(original) = &domain.original_file {
            return Err(Error::usage(format!(
                "west would flash {}, which is not this copy of the build",
                original.display()
            ))
            .with_hint("make that path relative in zephyr/runners.yaml, or use another --runner"));
        }
    }
    Ok(())
}

fn has_argument(task: &Task, runner: &str, option: &str) -> bool {
    let defaults = task.default_arguments(task.main(), runner);
    task.user_says(&[option]) || defaults.iter().any(|argument| argument.starts_with(option))
}

fn before_openocd_init(task: &Task, command: &str) -> String {
    // If `--cmd-pre-init-flash` is given, west ignores `--cmd-pre-init`.
    match has_argument(task, "openocd", "--cmd-pre-init-flash") {
        true => format!("--cmd-pre-init-flash={command}"),
        false => format!("--cmd-pre-init={command}"),
    }
}

/// Arguments that keep a tool from competing for ports, waiting for ever or erasing
/// the chip unasked.
fn precautions(task: &Task, runner: &str) -> Vec<String> {
    match runner {
        "openocd" => Vec::from(openocd::PORTS_OFF.map(|off| before_openocd_init(task, off))),
        "pyocd" => vec![
            "--tool-opt=-W".to_owned(),
            format!("--tool-opt=-Oauto_unlock={}", task.board.flashing.recover),
        ],
        _ => Vec::new(),
    }
}

async fn selection(task: &Task<'_>, runner: &str, west: &Step) -> Result<Option<String>, Error> {
    let port = task.serial_port();
    Ok(match (runner, task.board.probe_serial()) {
        ("esp32", _) => port.map(|port| format!("--esp-device={port}")),
        ("bossac", _) => port.map(|port| format!("--bossac-port={port}")),
        // dfu-util's --dev-id is a USB product, not a serial number.
        ("dfu-util", _) | (_, None) => None,
        ("openocd", Some(serial)) => {
            let command = format!("adapter serial {}", openocd::tcl(serial));
            Some(before_openocd_init(task, &command))
        }
        ("linkserver", Some(serial)) => Some(format!("--probe={serial}")),
        ("stm32cubeprogrammer", Some(serial)) => Some(format!("--tool-opt=sn={serial}")),
        ("probe-rs", _) => (task.board.probe.as_ref()).map(|probe| format!("--dev-id={probe}")),
        ("" | "jlink" | "pyocd" | "nrfjprog" | "nrfutil", Some(serial)) => {
            Some(format!("--dev-id={serial}"))
        }
        // A runner that cannot select a probe would refuse the option.
        (_, Some(serial)) => {
            let context = west.clone().args(["--context", "-d"]);
            let cannot = says(
                context.path(&task.main().dir.clone().unwrap_or_default()),
                "dev_id=False",
            )
            .await?;
            (!cannot).then(|| format!("--dev-id={serial}"))
        }
    })
}

/// Whether west's output holds `text`.
/// West is slow to start, so the answer is cached for all builds.
async fn says(question: Step, text: &str) -> Result<bool, Error> {
    static ANSWERS: Mutex<BTreeMap<Vec<String>, bool>> = Mutex::const_new(BTreeMap::new());
    let mut answers = ANSWERS.lock().await;
    let words = question.words().into_iter();
    let key: Vec<_> = words.take_while(|word| word != "-d").collect();
    if let Some(answer) = answers.get(&key) {
        return Ok(*answer);
    }
    let mut west = Tool::start(&question, &[])?;
    let asked = tokio::time::timeout(HELP_TIMEOUT, west.finish()).await;
    (asked.unwrap_or_else(|_| Err(west.failure("did not answer"))))
        .map_err(|failure| failure.with_hint("run inside a west workspace, or set ZEPHYR_BASE"))?;
    let answer = memmem::find(west.output(), text.as_bytes()).is_some();
    answers.insert(key, answer);
    Ok(answer)
}
