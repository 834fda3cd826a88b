//! A board whose console is a pty, and fake tools that make it print a passing run when they start it.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{io, thread};

use nix::fcntl::OFlag;
use nix::pty::{grantpt, posix_openpt, ptsname_r, unlockpt};
use nix::sys::stat::Mode;
use tempfile::TempDir;
use test_support::repository;
use test_support::runner::{Outcome, Runner, script};

use crate::build::{Build, write};

pub const ALL_PASS: &str =
    "test_empty=pass, test_known_vector=pass, test_put_get=pass, test_wrap=skip";

/// Arguments with a space are put in quotes.
const LOG_CALL: &str = r#"
line=${0##*/}
for word; do case $word in *' '*) line="$line '$word'";; *) line="$line $word";; esac; done
printf '%s\n' "$line" >> "$LAB/calls"
boot() { cat "$LAB/console.log" > "$LAB/wire"; }
"#;

const TOOLS: [(&str, &str); 10] = [
    ("LinkServer", ""),
    (
        "openocd",
        "case $* in *-held*) echo ztest-runner-held; read _; boot; echo ztest-runner-released; esac",
    ),
    (
        "JLinkExe",
        r#"while [ "$1" != -CommanderScript ]; do shift; done; sed 's/^/    /' "$2" >> "$LAB/calls"; ! grep -qx g "$2" || boot"#,
    ),
    ("pyocd", "[ $1 != reset ] || boot"),
    ("nrfjprog", "case $1 in --reset|--pinreset) boot; esac"),
    ("nrfutil", "[ $2 != reset ] || boot"),
    ("esptool", "case $* in *read_mac) boot; esac"),
    ("STM32_Programmer_CLI", "case $* in *--start*) boot; esac"),
    (
        "west",
        "case $* in *' -h') echo --no-rebuild;; *'uf2 --context'*) echo dev_id=False;; *--context*|*mcuboot*) ;; *) boot; esac",
    ),
    ("my-flasher", "case $* in *mcuboot*) ;; *) boot; esac"),
];

pub struct Lab {
    dir: TempDir,
}

pub fn runner(subcommand: &str) -> Runner {
    Runner::of(env!("CARGO_BIN_EXE_ztest-runner"), subcommand)
}

impl Lab {
    pub fn new() -> Self {
        let lab = Self::without_tools();
        for (name, body) in TOOLS {
            lab.tool(name, body);
        }
        lab
    }

    pub fn without_tools() -> Self {
        let lab = Self {
            dir: TempDir::new().unwrap(),
        };
        fs::create_dir(lab.path("tools")).unwrap();
        let recorded = repository().join("testing/consoles/recorded/m0--all-pass.log");
        symlink(recorded, lab.path("console.log")).unwrap();

        lab.add_port("uart", "wire");
        lab.map("id: lab-1");
        lab
    }

    /// A pty, linked as `port`, that shows what is written to the pipe `wire`.
    pub fn add_port(&self, port: &str, wire: &str) {
        let mut pty = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
        grantpt(&pty).and_then(|()| unlockpt(&pty)).unwrap();
        symlink(ptsname_r(&pty).unwrap(), self.path(port)).unwrap();
        nix::unistd::mkfifo(&self.path(wire), Mode::S_IRWXU).unwrap();
        // Open for writing too, so that it does not end with the first tool.
        let mut wire = File::options()
            .read(true)
            .write(true)
            .open(self.path(wire))
            .unwrap();
        thread::spawn(move || io::copy(&mut wire, &mut pty));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// `body` may call `boot`.
    pub fn tool(&self, name: &str, body: &str) -> PathBuf {
        let lab = self.dir.path().display();
        script(
            &self.path("tools"),
            name,
            &format!("LAB={lab}{LOG_CALL}{body}"),
        )
    }

    /// `keys` are separated by commas, and include the id.
    pub fn map(&self, keys: &str) -> &Self {
        let uart = self.path("uart");
        let entry = format!(
            "- {{connected: true, platform: demo, serial: {}, {keys}}}",
            uart.display()
        );
        write(self.path("map.yaml"), entry);
        self
    }

    pub fn build(&self, build: Build) -> PathBuf {
        build.write(self.path("build"))
    }

    pub fn sysbuild(&self, build: Build) -> PathBuf {
        build.write_sysbuild(self.path("sysbuild"))
    }

    pub fn runner(&self, build: &Path, options: &[&str]) -> Runner {
        write(self.path("calls"), "");
        let mut runner = runner("run").arg(build).args("--xml test.xml");
        for (option, name) in [
            ("--hardware-map", "map.yaml"),
            ("--lock-dir", "locks"),
            ("--tool-dir", "tools"),
        ] {
            runner = runner.arg(option).arg(self.path(name));
        }
        runner.command.args(options);
        runner
    }

    /// Without the names that change from run to run.
    pub fn steady(&self, text: &str) -> String {
        let script = regex::Regex::new(r"-CommanderScript \S+").unwrap();
        let text = text.replace(self.dir.path().to_str().unwrap(), "LAB");
        script
            .replace_all(&text, "-CommanderScript SCRIPT")
            .into_owned()
    }

    pub fn calls(&self) -> String {
        self.steady(&fs::read_to_string(self.path("calls")).unwrap())
    }

    /// The calls of a run that must pass.
    #[track_caller]
    pub fn flash(&self, build: &Path, options: &[&str]) -> String {
        self.passed(self.runner(build, options).finish())
    }

    #[track_caller]
    pub fn passed(&self, outcome: Outcome) -> String {
        outcome.is(0, ALL_PASS);
        self.calls()
    }

    /// The message and details of a run that must end with `code`.
    #[track_caller]
    pub fn failure(&self, code: i32, build: &Path, options: &[&str]) -> String {
        self.failed(code, self.runner(build, options).finish())
    }

    #[track_caller]
    pub fn failed(&self, code: i32, outcome: Outcome) -> String {
        assert_eq!(outcome.code, Some(code), "{}", outcome.said);
        let xml = outcome.read("test.xml");
        let xml = roxmltree::Document::parse(&xml).unwrap();
        let error = xml
            .descendants()
            .find(|node| node.has_tag_name("error"))
            .unwrap();
        let (message, details) = (
            error.attribute("message").unwrap(),
            error.text().unwrap_or(""),
        );
        let published = format!("{message}\n{details}");
        let lines = published.trim().lines();
        let lines: Vec<_> = lines.map(|line| in_full(line, &outcome.said)).collect();
        self.steady(&lines.join("\n"))
    }

    /// What is said of a run that must be refused before any tool has flashed.
    #[track_caller]
    pub fn refusal(&self, build: &Path, options: &[&str]) -> String {
        let said = self.failure(2, build, options);
        assert_eq!(self.calls().replace("west flash -h\n", ""), "");
        said
    }
}

/// Titled sections, for one snapshot.
pub fn sections<'a>(sections: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let section = |(title, text): (&str, String)| format!("# {title}\n{}\n\n", text.trim_end());
    sections.into_iter().map(section).collect()
}

/// A line of the XML with the arguments that it leaves out, which the terminal has to show.
fn in_full<'a>(line: &'a str, said: &'a str) -> &'a str {
    let Some((before, _)) = line.split_once("<left out>") else {
        return line;
    };
    let start = if before.starts_with("command: ") {
        "command: "
    } else {
        before
    };
    let shown = said
        .lines()
        .find_map(|shown| Some(&shown[shown.find(start)?..]));
    shown.unwrap_or_else(|| panic!("no `{start}` in:\n{said}"))
}
