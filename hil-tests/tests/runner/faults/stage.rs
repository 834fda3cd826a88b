//! A run that can be held in any phase, on any target. Each has a child that ignores signals.

use std::fs::{self, File};
use std::io::{PipeReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hil_tests::lab::firmware::Firmware;
use hil_tests::lab::{Lab, Outcome, Runner, Running, eventually};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::stat::Mode;
use nix::unistd::mkfifo;

const STUBBORN: &str = "trap '' TERM INT HUP; sleep 600 &";
const QEMU_WRAPPER: &str = "qemu-system-wrapped";
const LAST_KEY: u8 = b'9';

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Native,
    Qemu,
    Board,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Phase {
    Loading,
    LockWait,
    Flashing,
    Booting,
    InCase,
    AfterVerdict,
    Writing,
}

impl Target {
    pub fn has(self, phase: Phase) -> bool {
        self == Self::Board || !matches!(phase, Phase::LockWait | Phase::Flashing)
    }

    fn image(self) -> &'static Path {
        fn build(board: &str) -> PathBuf {
            let firmware = Firmware::from_file("stops", "main.c", include_str!("stops.c"));
            let firmware = firmware.define("CONFIG_ZTEST=n").board(board);
            firmware.define(&format!("QEMU={QEMU_WRAPPER}")).build()
        }
        static IMAGES: [LazyLock<PathBuf>; 3] = [
            LazyLock::new(|| build("native_sim")),
            LazyLock::new(|| build("qemu_cortex_m0")),
            LazyLock::new(|| build("bbc_microbit")),
        ];
        &IMAGES[self as usize]
    }
}

pub struct Stage {
    pub lab: Lab,
    target: Target,
}

pub struct Held<'a> {
    stage: &'a Stage,
    pub running: Running,
    /// Its standard output and error; None once they have been closed.
    pub screen: Option<PipeReader>,
    said: Vec<u8>,
    keys: Box<dyn Write>,
    rival: Option<Running>,
}

/// Opened for both, a FIFO never blocks.
fn open_fifo(path: &Path) -> File {
    File::options().read(true).write(true).open(path).unwrap()
}

impl Stage {
    pub fn new(target: Target) -> Self {
        let lab = Lab::new(usize::from(target == Target::Board));
        mkfifo(&lab.path("keys"), Mode::S_IRWXU).unwrap();
        lab.script("pre", STUBBORN);
        lab.add_to_map("pre_script: pre");
        let wrapper = format!("({STUBBORN}) >/dev/null 2>&1\nexec qemu-system-arm \"$@\" < keys");
        lab.script(QEMU_WRAPPER, &wrapper);
        Self { lab, target }
    }

    pub fn runner(&self) -> Runner {
        let (lab, image) = (&self.lab, self.target.image());
        let mut runner = lab.bare("run").arg(image).arg("--tool-dir");
        runner = runner.arg(lab.path("")).args("--out out --verbose");
        if self.target == Target::Board {
            runner = runner.env("ZTEST_HARDWARE_MAP", lab.path("map.yaml"));
        }
        mkfifo(&runner.dir.path().join("gate"), Mode::S_IRWXU).unwrap();
        // SAFETY: between fork and exec the closure only sets a signal's disposition.
        unsafe {
            // So that a write past the file size limit fails, as one to a full disk does.
            let ignore = || Ok(signal(Signal::SIGXFSZ, SigHandler::SigIgn).map(drop)?);
            runner.command.pre_exec(ignore);
        }
        runner
            .env("XML_OUTPUT_FILE", "test.xml")
            .env("ZTEST_LOCK_DIR", lab.path("locks"))
            .env("STUBBORN", STUBBORN)
            .env("KEYS", lab.path("keys"))
    }

    pub fn start(&self, mut runner: Runner) -> Held<'_> {
        let keys: Box<dyn Write> = match self.lab.boards.first() {
            Some(board) => Box::new(TcpStream::connect(board.uart_tcp_address()).unwrap()),
            None => Box::new(open_fifo(&self.lab.path("keys"))),
        };
        let (screen, theirs) = std::io::pipe().unwrap();
        fcntl(&screen, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
        let command = runner.command.stderr(theirs.try_clone().unwrap());
        let child = command.stdout(theirs).spawn().unwrap();
        Held {
            stage: self,
            running: Running {
                child,
                dir: runner.dir,
            },
            screen: Some(screen),
            said: Vec::new(),
            keys,
            rival: None,
        }
    }

    pub fn hold_in(&self, phase: Phase) -> Held<'_> {
        let (lab, mut runner, mut rival) = (&self.lab, self.runner(), None);
        match phase {
            // Bazel's two files are the last that it touches before it loads anything.
            Phase::Loading => {
                runner = runner.env("TEST_SHARD_STATUS_FILE", "begun");
                runner = runner.env("TEST_PREMATURE_EXIT_FILE", "gate");
            }
            Phase::LockWait => rival = Some(lab.hold("b-1")),
            Phase::Flashing => lab.board().hang_probe(),
            // It comes after the record and before Bazel's XML.
            Phase::Writing => runner = runner.args("--xml gate"),
            _ => {}
        }
        let mut held = Held {
            rival,
            ..self.start(runner)
        };
        let dir = held.running.dir.path().to_owned();
        eventually(&format!("{phase:?}"), || match phase {
            Phase::Loading => dir.join("begun").exists(),
            Phase::LockWait => held.says("is waiting"),
            Phase::Flashing => lab.board().probe_clients() == 1,
            Phase::Booting => held.says("at stop 1"),
            Phase::InCase => held.press(b'2').says("at stop 2"),
            Phase::AfterVerdict => held.press(b'3').says("at stop 3"),
            Phase::Writing => held.press(LAST_KEY).says("") && dir.join("out/record.json").exists(),
        });
        if (Phase::Flashing..Phase::Writing).contains(&phase) {
            let is_stubborn = |command: &String| command.starts_with("sleep");
            eventually("the child", || self.processes().iter().any(is_stubborn));
        }
        held
    }

    /// The command line of every living process that descends from one of this stage's runs.
    pub fn processes(&self) -> Vec<String> {
        let mark = format!("KEYS={}", self.lab.path("keys").display());
        let read =
            |path: PathBuf| Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned());
        let all = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .map(|entry| entry.path());
        all.filter(|dir| read(dir.join("environ")).is_some_and(|all| all.contains(&mark)))
            .filter_map(|dir| read(dir.join("cmdline")))
            .collect()
    }
}

impl Held<'_> {
    /// A key is lost on a board that has yet to boot, so it is pressed until it has had its effect.
    fn press(&mut self, key: u8) -> &mut Self {
        // It fails once the port has vanished.
        let _ = self.keys.write_all(&[key]);
        self
    }

    fn says(&mut self, text: &str) -> bool {
        if let Some(screen) = &mut self.screen {
            // It ends in an error as soon as nothing is waiting.
            let _ = screen.read_to_end(&mut self.said);
        }
        String::from_utf8_lossy(&self.said).contains(text)
    }

    /// Takes away whatever holds the run, and waits for its end.
    pub fn release(mut self) -> Outcome {
        self.rival.take().map(Running::finish);
        self.stage
            .lab
            .boards
            .iter()
            .for_each(|board| board.restore_probe());
        self.finish(Some(LAST_KEY))
    }

    /// Waits for a run that has to end while the board and the firmware stay as they are.
    pub fn ends_by_itself(self) -> Outcome {
        self.finish(None)
    }

    fn finish(mut self, key: Option<u8>) -> Outcome {
        let _gate = open_fifo(&self.running.dir.path().join("gate"));
        eventually("the run's end", || {
            let has_ended = self.running.child.try_wait().unwrap().is_some();
            key.map(|key| self.press(key));
            self.says("") && has_ended
        });
        self.rival.map(Running::finish);
        fs::write(self.running.dir.path().join("said"), self.said).unwrap();
        self.running.finish()
    }
}
