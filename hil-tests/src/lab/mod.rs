//! A bench with its map and its locks, and the runner pointed at it.

pub mod images;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use tempfile::TempDir;
pub use test_support::binary::RUNNER;
pub use test_support::runner::{Outcome, Runner, Running, eventually, is_alive};
pub use test_support::{firmware, five_cases, timing};

use self::images::{HANGING, HANGS, PASSED, PASSING};
use crate::{Flasher, VirtualBoard};

/// Names the map of a bench with one micro:bit v1, for the tests that inject no fault.
const REAL_MAP: &str = "HIL_HARDWARE_MAP";

pub struct Lab {
    /// Called `b-1`, `b-2` and so on.
    pub boards: Vec<VirtualBoard>,
    dir: TempDir,
    real: Option<RealBench>,
}

struct RealBench {
    flasher: Flasher,
    /// A test may count on what its last run left on the board.
    _turn: MutexGuard<'static, ()>,
}

impl Lab {
    pub fn new(count: usize) -> Self {
        let dir = TempDir::new().unwrap();
        // With a dash, an id is no serial number, for which zephyr-bazel's lock would be left in /tmp.
        let start = |number| VirtualBoard::start(&dir, &format!("b-{number}")).unwrap();
        let lab = Self {
            boards: (1..=count).map(start).collect(),
            dir,
            real: None,
        };
        lab.add_to_map("");
        lab
    }

    /// One board: the real one if there is a map of it.
    pub fn any(flasher: Flasher) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        if env::var_os(REAL_MAP).is_none() {
            let lab = Self::new(1);
            lab.write_map(&lab.board().map_entry(flasher));
            return lab;
        }
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        Self {
            real: Some(RealBench { flasher, _turn }),
            ..Self::new(0)
        }
    }

    /// One board that holds the passing image, and whose port still has that image's output.
    pub fn after_a_pass() -> Self {
        let lab = Self::new(1);
        let passed = lab.run(&*PASSING).finish();
        lab.board()
            .write_stale_uart_bytes(passed.is(0, PASSED).console().as_bytes());
        lab
    }

    pub fn board(&self) -> &VirtualBoard {
        &self.boards[0]
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn wait_for_line_in(&self, name: &str) -> String {
        eventually(name, || self.read(name).ends_with('\n'));
        self.read(name)
    }

    pub fn write_map(&self, text: &str) {
        fs::write(self.path("map.yaml"), text).unwrap();
    }

    /// The map is of all boards under probe-rs, each with these further keys, one on a line.
    pub fn add_to_map(&self, keys: &str) {
        let entry = |board| entry_with(board, keys);
        self.write_map(&self.boards.iter().map(entry).collect::<String>());
    }

    /// The board's probe is one that nothing but the flash command can use.
    pub fn hide_probe(&self) {
        let entry = entry_with(self.board(), "");
        self.write_map(&entry.replace(self.board().probe_rs_selector(), "no-probe"));
    }

    /// A copy of a build, as twister would leave it.
    pub fn copy_with_run_id(&self, build: &Path, run_id: &str) -> PathBuf {
        let copy = self.path("copy");
        fs::create_dir_all(copy.join("zephyr")).unwrap();
        for file in ["zephyr/zephyr.elf", "zephyr/.config"] {
            fs::copy(build.join(file), copy.join(file)).unwrap();
        }
        fs::write(copy.join("run_id.txt"), run_id).unwrap();
        copy
    }

    /// A shell script beside the map, which runs in that directory.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let body = format!("cd \"${{0%/*}}\"\n{body}");
        test_support::runner::script(self.dir.path(), name, &body)
    }

    /// Names neither the map nor the locks.
    pub fn bare(&self, subcommand: &str) -> Runner {
        Runner::of(&*RUNNER, subcommand).env("HOME", self.dir.path())
    }

    fn placed(&self, mut runner: Runner) -> Runner {
        let (map, locks) = match env::var_os(REAL_MAP).filter(|_| self.real.is_some()) {
            Some(map) => (map.into(), env::var_os("ZTEST_LOCK_DIR").map(PathBuf::from)),
            None => (self.path("map.yaml"), Some(self.path("locks"))),
        };
        runner
            .command
            .envs(locks.map(|locks| ("ZTEST_LOCK_DIR", locks)));
        runner.env("ZTEST_HARDWARE_MAP", map)
    }

    pub fn run(&self, image: impl AsRef<Path>) -> Runner {
        let flasher = match self.real.as_ref().map(|real| real.flasher) {
            Some(Flasher::ProbeRs) => "--runner probe-rs",
            Some(Flasher::Pyocd) => "--runner pyocd",
            Some(Flasher::Openocd) => "--runner openocd",
            None => "",
        };
        let run = self.placed(self.bare("run")).arg(image.as_ref());
        run.args("--xml test.xml --out out").args(flasher)
    }

    /// The board is named by options alone.
    pub fn run_without_map(&self, image: impl AsRef<Path>) -> Runner {
        let mut run = self.run(image);
        run.command.env_remove("ZTEST_HARDWARE_MAP");
        run
    }

    /// Flashed by a script with this body.
    pub fn run_flashed_by(&self, image: impl AsRef<Path>, body: &str) -> Runner {
        self.run(image)
            .arg("--flash-command")
            .arg(self.script("flash", body))
    }

    pub fn bench(&self, args: &str) -> Runner {
        self.placed(self.bare("bench")).args(args)
    }

    /// Keeps a board until it is finished.
    pub fn hold(&self, id: &str) -> Running {
        let holder = self.bench(&format!("hold {id} -- cat")).spawn();
        holder.wait_until_it_says("holding");
        holder
    }

    /// A run whose test has begun and will not end.
    pub fn hang(&self) -> Running {
        hanging(self.run(&*HANGING))
    }

    #[track_caller]
    pub fn assert_free(&self) {
        let all = format!(
            "hold --count {} --lock-timeout 30s -- true",
            self.boards.len()
        );
        self.bench(&all).finish().is(0, "");
    }
}

pub fn hanging(run: Runner) -> Running {
    let running = run.args("--verbose").spawn();
    running.wait_until_it_says(HANGS);
    running
}

pub fn waiting(run: Runner) -> Running {
    let waiter = run.spawn();
    waiter.wait_until_it_says("is waiting");
    waiter
}

pub fn entry_with(board: &VirtualBoard, keys: &str) -> String {
    let keys = keys.lines().map(|key| format!("  {key}\n"));
    board.map_entry(Flasher::ProbeRs) + &keys.collect::<String>()
}
