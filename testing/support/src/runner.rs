//! Runs the real `ztest-runner` in a directory of its own, and checks what holds for every run.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use super::junit::{self, Entry};

pub struct Runner {
    pub command: Command,
    pub dir: TempDir,
}

pub struct Running {
    pub child: Child,
    pub dir: TempDir,
}

pub struct Outcome {
    pub code: Option<i32>,
    /// Standard output, then standard error.
    pub said: String,
    /// Empty if there is no XML.
    pub entries: Vec<Entry>,
    pub dir: TempDir,
}

impl Runner {
    /// The working directory's `test.xml` is read afterwards, if the run leaves one.
    pub fn of(program: impl AsRef<OsStr>, subcommand: &str) -> Self {
        let dir = TempDir::new().unwrap();
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .current_dir(&dir)
            .arg(subcommand);
        Self { command, dir }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    /// Words separated by spaces.
    pub fn args(mut self, args: &str) -> Self {
        self.command.args(args.split_whitespace());
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn spawn(mut self) -> Running {
        let output = fs::File::create(self.dir.path().join("said")).unwrap();
        let child = self
            .command
            .stdin(Stdio::piped())
            .stderr(output.try_clone().unwrap())
            .stdout(output)
            .spawn()
            .unwrap();
        Running {
            child,
            dir: self.dir,
        }
    }

    pub fn finish(self) -> Outcome {
        self.spawn().finish()
    }
}

impl Running {
    pub fn wait_until_it_says(&self, text: &str) {
        eventually(text, || read(&self.dir.path().join("said")).contains(text));
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
    }

    pub fn finish(mut self) -> Outcome {
        let code = self.child.wait().unwrap().code();
        let said = read(&self.dir.path().join("said"));
        assert!(!said.contains("panicked"), "{said}");
        let xml = fs::read_to_string(self.dir.path().join("test.xml")).ok();
        let entries = xml.as_deref().map(junit::read).unwrap_or_default();
        if xml.is_some() && code.is_some() {
            assert_eq!(
                entries.iter().any(Entry::has_failed),
                code != Some(0),
                "the XML disagrees with {code:?}:\n{said}"
            );
        }
        Outcome {
            code,
            said,
            entries,
            dir: self.dir,
        }
    }
}

impl Outcome {
    /// The records of the run's images.
    pub fn images(&self) -> Vec<Value> {
        let record: Value = serde_json::from_str(&self.read("out/record.json")).unwrap();
        record["images"].as_array().unwrap().clone()
    }

    pub fn image(&self) -> Value {
        self.images().remove(0)
    }

    pub fn console(&self) -> String {
        self.read(&format!(
            "out/{}",
            self.image()["console"].as_str().unwrap()
        ))
    }

    #[track_caller]
    pub fn ran_on(&self, id: &str) -> &Self {
        assert_eq!(self.image()["board_id"], id, "{}", self.said);
        self
    }

    /// Checks the exit code, that no case passed, and the one failure's kind and message.
    #[track_caller]
    pub fn only_fails(&self, code: i32, kind: &str, text: &str) -> &Self {
        let reached = self
            .entries
            .iter()
            .filter(|entry| entry.status != "not run");
        let statuses: Vec<_> = reached.map(|entry| entry.status.as_str()).collect();
        assert_eq!(
            (self.code, statuses),
            (Some(code), vec![kind]),
            "{}",
            self.said
        );
        self.says(text)
    }

    #[track_caller]
    pub fn is_bench_fault(&self, text: &str) -> &Self {
        self.only_fails(3, "bench", text)
    }

    /// Checks the exit code and every entry, each written `name=status`.
    #[track_caller]
    pub fn is(&self, code: i32, entries: &str) -> &Self {
        let found: Vec<_> = self
            .entries
            .iter()
            .map(|entry| format!("{}={}", entry.name, entry.status))
            .collect();
        assert_eq!(
            (self.code, found.join(", ").as_str()),
            (Some(code), entries),
            "{}",
            self.said
        );
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.said.contains(text), "no `{text}` in:\n{}", self.said);
        self
    }

    pub fn read(&self, name: &str) -> String {
        read(&self.dir.path().join(name))
    }
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

/// The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "gave up waiting for: {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Writes a shell script.
pub fn script(dir: &Path, name: &str, body: &str) -> PathBuf {
    let (draft, path) = (dir.join(format!("{name}.draft")), dir.join(name));
    fs::write(&draft, format!("#!/bin/sh\n{body}\n")).unwrap();
    // A file that this process has open for writing, even in another test's fork, cannot be executed.
    assert!(
        Command::new("cp")
            .args([&draft, &path])
            .status()
            .unwrap()
            .success()
    );
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// A zombie that nobody has reaped counts as gone.
pub fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim()))
        .is_ok_and(|stat| !stat.contains(") Z "))
}
