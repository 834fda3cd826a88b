//! A scenario's run-time settings, as twister's `testcase.yaml` gives them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ztest_core::error::Error;
use ztest_core::judge::{HarnessChoice, Patterns, ShellScript};

use crate::yaml;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Seconds.
    pub timeout: Option<u32>,
    pub harness: Option<String>,
    pub harness_config: Option<HarnessConfig>,
    pub ignore_faults: Option<bool>,
    pub ignore_qemu_crash: Option<bool>,
    pub expect_reboot: Option<bool>,
    pub build_only: Option<bool>,
    pub slow: Option<bool>,
    /// False for a scenario that borrows the image of another.
    pub build: Option<bool>,
    /// A program that twister runs on the host beside the test.
    pub sidecar: Option<serde_json::Value>,
    simulation_exclude: Option<Words>,
    /// From twister's command line, which asked for ASan without the leak check.
    pub ignore_leaks: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HarnessConfig {
    #[serde(rename = "type")]
    kind: Option<String>,
    regex: Option<Vec<String>>,
    ordered: Option<bool>,
    fixture: Option<Words>,
    /// Once the scenario has been read, this holds the commands of the file too.
    shell_commands: Option<Vec<ShellCommand>>,
    #[serde(skip_serializing)]
    shell_commands_file: Option<PathBuf>,
}

/// A mistyped `expected` would let any answer pass, so other keys are refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ShellCommand {
    command: String,
    expected: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a word or a list of words")]
pub enum Words {
    Spaced(String),
    Listed(Vec<String>),
}

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let parts = match self {
            Self::Spaced(text) => std::slice::from_ref(text),
            Self::Listed(words) => words,
        };
        parts.iter().flat_map(|part| part.split_whitespace())
    }
}

pub enum HarnessKind<'a> {
    Ztest,
    Console,
    Shell,
    /// twister can run it, and we cannot.
    Unsupported(&'a str),
    /// Such as `keyboard` or `net`: twister only builds it.
    Manual(&'a str),
}

impl HarnessKind<'_> {
    pub fn is_run(&self) -> bool {
        !matches!(self, Self::Unsupported(_) | Self::Manual(_))
    }

    /// Whether it gives one verdict for the whole image, even if that image is ztest.
    pub fn has_one_verdict(&self) -> bool {
        match self {
            Self::Console | Self::Shell => true,
            Self::Ztest | Self::Unsupported(_) | Self::Manual(_) => false,
        }
    }
}

/// The console harness, but a program also has to exit by itself, as under zephyr-bazel.
const SIGNATURE_HARNESS: &str = "success_signature";

impl Settings {
    /// ztest's own closing line asks for nothing new.
    pub fn with_signature(mut self, text: &str) -> Self {
        if text != "PROJECT EXECUTION SUCCESSFUL" {
            self.harness = Some(SIGNATURE_HARNESS.to_owned());
            let config = self.harness_config.get_or_insert_default();
            config.kind = Some("one_line".to_owned());
            config.regex = Some(vec![fancy_regex::escape(text.trim_end()).into_owned()]);
        }
        self
    }

    pub fn is_build_only(&self) -> bool {
        self.build_only == Some(true)
    }

    pub fn excludes_qemu(&self) -> bool {
        let mut simulators = self.simulation_exclude.iter().flat_map(Words::iter);
        simulators.any(|name| name == "qemu")
    }

    pub fn has_signature(&self) -> bool {
        self.harness.as_deref() == Some(SIGNATURE_HARNESS)
    }

    /// A sample under the console or the shell harness runs for ever.
    pub fn expects_exit(&self) -> bool {
        !matches!(self.harness.as_deref(), Some("console" | "shell"))
    }

    pub fn takes_input(&self) -> bool {
        matches!(self.harness(), HarnessKind::Shell)
    }

    fn shell_commands(&self) -> Option<&[ShellCommand]> {
        self.harness_config.as_ref()?.shell_commands.as_deref()
    }

    pub fn lacks_shell_commands(&self) -> bool {
        self.takes_input() && self.shell_commands().is_some_and(<[_]>::is_empty)
    }

    /// Takes in the shell harness's file, which is relative to the `application`.
    pub fn with_shell_commands(mut self, application: &Path) -> Result<Self, Error> {
        let has_commands = self.shell_commands().is_some_and(|list| !list.is_empty());
        if self.harness.as_deref() != Some("shell") || has_commands {
            return Ok(self);
        }
        let config = self.harness_config.get_or_insert_default();
        let usual = application.join("test_shell.yml");
        config.shell_commands = Some(match config.shell_commands_file.take() {
            Some(named) => yaml::read(&application.join(named))?,
            None if usual.exists() => yaml::read(&usual)?,
            None => Vec::new(),
        });
        Ok(self)
    }

    /// A scenario's value replaces the common one whole, but its list is added to the common list.
    pub fn over(self, common: Self) -> Self {
        let simulation_exclude = match (self.simulation_exclude, common.simulation_exclude) {
            (Some(own), Some(common)) => Some(Words::Listed(
                common.iter().chain(own.iter()).map(str::to_owned).collect(),
            )),
            (own, common) => own.or(common),
        };
        Self {
            timeout: self.timeout.or(common.timeout),
            harness: self.harness.or(common.harness),
            harness_config: self.harness_config.or(common.harness_config),
            ignore_faults: self.ignore_faults.or(common.ignore_faults),
            ignore_qemu_crash: self.ignore_qemu_crash.or(common.ignore_qemu_crash),
            expect_reboot: self.expect_reboot.or(common.expect_reboot),
            build_only: self.build_only.or(common.build_only),
            slow: self.slow.or(common.slow),
            build: self.build.or(common.build),
            sidecar: self.sidecar.or(common.sidecar),
            simulation_exclude,
            ignore_leaks: self.ignore_leaks.or(common.ignore_leaks),
        }
    }

    pub fn harness(&self) -> HarnessKind<'_> {
        match self.harness.as_deref().unwrap_or("test") {
            "test" | "ztest" => HarnessKind::Ztest,
            "console" | SIGNATURE_HARNESS => HarnessKind::Console,
            // A bundle from a release without this harness lacks the commands.
            "shell" if self.shell_commands().is_none() => HarnessKind::Unsupported("shell"),
            "shell" => HarnessKind::Shell,
            name @ ("pytest" | "robot" | "gtest" | "ctest" | "power" | "bsim"
            | "display_capture" | "script") => HarnessKind::Unsupported(name),
            name => HarnessKind::Manual(name),
        }
    }

    pub fn fixtures(&self) -> impl Iterator<Item = &str> {
        self.harness_config
            .iter()
            .filter_map(|config| config.fixture.as_ref())
            .flat_map(Words::iter)
    }

    /// `prompt` is the image's shell prompt.
    pub fn harness_choice(&self, prompt: &str) -> Result<HarnessChoice, String> {
        Ok(match self.harness() {
            HarnessKind::Console => HarnessChoice::Console(Arc::new(self.patterns()?)),
            HarnessKind::Shell => {
                let steps = self.shell_commands().into_iter().flatten();
                let steps = steps.map(|step| (step.command.as_str(), step.expected.as_deref()));
                HarnessChoice::Shell(Arc::new(ShellScript::new(prompt, steps)?))
            }
            HarnessKind::Ztest | HarnessKind::Unsupported(_) | HarnessKind::Manual(_) => {
                HarnessChoice::Ztest
            }
        })
    }

    fn patterns(&self) -> Result<Patterns, String> {
        let config = self.harness_config.clone().unwrap_or_default();
        let texts = config
            .regex
            .filter(|texts| !texts.is_empty())
            .ok_or("the console harness has no `regex` in its harness_config")?;
        let texts = match config.kind.as_deref() {
            Some("one_line") => &texts[..1],
            Some("multi_line") => &texts[..],
            _ => return Err("the console harness needs `type: one_line` or `type: multi_line` in its harness_config".to_owned()),
        };
        Patterns::new(texts, config.ordered != Some(false))
    }
}
