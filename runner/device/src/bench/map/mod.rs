//! twister's hardware map, with a few optional keys of our own.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_saphyr::Spanned;
use ztest_zephyr::yaml::{self, YamlError};

use super::board::{Board, DEFAULT_BAUD, Flashing, Port, Script, Scripts};
use crate::os::home_dir;

const DEFAULT_SCRIPT_TIMEOUT: u32 = 30;

/// Keys that twister refuses.
pub const OWN_KEYS: [&str; 9] = [
    "chip",
    "erase",
    "recover",
    "always_flash",
    "flash_command",
    "recovery_script",
    "dtr",
    "rts",
    "rtt",
];

/// An entry as it is written.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub connected: bool,
    #[serde(deserialize_with = "text_or_null")]
    pub id: String,
    pub probe_id: Option<String>,
    pub platform: Platforms,
    pub product: Option<String>,
    pub runner: Option<String>,
    pub runner_params: Option<Vec<String>>,
    pub base_params: Option<Vec<String>>,
    pub west_flash_cmd: Option<String>,
    pub serial: Option<String>,
    pub serial_pty: Option<String>,
    #[serde(default, deserialize_with = "number")]
    pub baud: Option<u32>,
    #[serde(default, deserialize_with = "number")]
    pub serial_baud: Option<u32>,
    pub fixtures: Option<Vec<String>>,
    pub run_with_fixture_only: Option<bool>,
    pub pre_script: Option<PathBuf>,
    pub post_flash_script: Option<PathBuf>,
    pub post_script: Option<PathBuf>,
    pub failure_script: Option<PathBuf>,
    pub script_param: Option<ScriptTimeouts>,
    #[serde(default, deserialize_with = "number")]
    pub flash_timeout: Option<u32>,
    pub flash_with_test: Option<bool>,
    pub flash_before: Option<bool>,
    pub available: Option<bool>,
    pub notes: Option<String>,

    pub chip: Option<String>,
    pub erase: Option<bool>,
    pub recover: Option<bool>,
    pub always_flash: Option<bool>,
    pub flash_command: Option<String>,
    pub recovery_script: Option<PathBuf>,
    pub dtr: Option<bool>,
    pub rts: Option<bool>,
    pub rtt: Option<bool>,
}

/// Accepts a number with or without quotes.
fn number<'de, D: Deserializer<'de>>(value: D) -> Result<Option<u32>, D::Error> {
    let parse = |text: String| text.trim().replace('_', "").parse();
    let number = Option::deserialize(value)?.map(parse).transpose();
    number.map_err(|_| de::Error::custom("expected a whole number, 0 or more"))
}

/// A scan writes null for a board that has no serial number.
fn text_or_null<'de, D: Deserializer<'de>>(value: D) -> Result<String, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(
    untagged,
    expecting = "`platform` must be a board's name or a list of names"
)]
pub enum Platforms {
    Words(String),
    List(Vec<String>),
}

impl Default for Platforms {
    fn default() -> Self {
        Self::Words("unknown".to_owned())
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptTimeouts {
    #[serde(default, deserialize_with = "number")]
    pre_script_timeout: Option<u32>,
    #[serde(default, deserialize_with = "number")]
    post_flash_timeout: Option<u32>,
    #[serde(default, deserialize_with = "number")]
    post_script_timeout: Option<u32>,
    #[serde(default, deserialize_with = "number")]
    failure_script_timeout: Option<u32>,
}

pub struct Map {
    pub path: PathBuf,
    /// The connected entries. Those that share an id are one physical board.
    pub entries: Vec<(Entry, Board)>,
}

impl Map {
    /// The map that a run uses when none is named.
    pub fn default_path() -> Option<PathBuf> {
        let dirs = home_dir()
            .map(|home| home.join(".config"))
            .into_iter()
            .chain(["/etc".into()]);
        dirs.map(|dir| dir.join("ztest-runner/hardware-map.yaml"))
            .find(|path| path.exists())
    }

    pub fn read(path: &Path) -> Result<Self, YamlError> {
        let written: Option<Vec<Spanned<Entry>>> = yaml::read(path)?;
        let dir = std::path::absolute(path)
            .ok()
            .and_then(|path| Some(path.parent()?.to_owned()))
            .unwrap_or_default();
        let check = |Spanned {
                         value: mut entry,
                         referenced,
                         ..
                     }: Spanned<Entry>| {
            entry.anchor_scripts(&dir);
            match entry.board() {
                Ok(board) => Ok((entry, board)),
                Err(cause) => Err(YamlError::Invalid {
                    path: path.to_owned(),
                    line: referenced.line(),
                    cause,
                }),
            }
        };
        let entries = written
            .into_iter()
            .flatten()
            .filter(|entry| entry.value.connected)
            .map(check);
        Ok(Self {
            path: path.to_owned(),
            entries: entries.collect::<Result<_, _>>()?,
        })
    }
}

impl Entry {
    /// Under Bazel the working directory is not the user's, so a script is first sought beside the map.
    fn anchor_scripts(&mut self, dir: &Path) {
        let scripts = [
            &mut self.pre_script,
            &mut self.post_flash_script,
            &mut self.post_script,
            &mut self.failure_script,
            &mut self.recovery_script,
        ];
        for script in scripts
            .into_iter()
            .flatten()
            .filter(|script| dir.join(script).is_file())
        {
            *script = dir.join(&script);
        }
    }

    pub fn board(&self) -> Result<Board, String> {
        let given = |text: &Option<String>| {
            text.as_deref()
                .map(str::trim)
                .filter(|text| !["", "unknown"].contains(text))
                .map(str::to_owned)
        };
        let id =
            given(&Some(self.id.clone())).ok_or("`id` is empty; give the probe's serial number")?;
        let platforms: Vec<_> = match &self.platform {
            Platforms::Words(words) => words.split_whitespace().map(str::to_owned).collect(),
            Platforms::List(names) => names.clone(),
        };
        if platforms.is_empty() {
            return Err("`platform` is empty; give Zephyr's name for the board".to_owned());
        }
        let baud = self.serial_baud.or(self.baud).unwrap_or(DEFAULT_BAUD);
        if baud == 0 {
            return Err("the baud rate is 0".to_owned());
        }
        if self.flash_timeout == Some(0) {
            return Err("`flash_timeout` is 0; give a number of seconds".to_owned());
        }
        let serial = given(&self.serial)
            .map(|serial| Port::from_serial(&serial))
            .transpose()?;
        let timeouts = self.script_param.clone().unwrap_or_default();
        let script = |path: &Option<PathBuf>, seconds: Option<u32>| {
            let timeout = Duration::from_secs(seconds.unwrap_or(DEFAULT_SCRIPT_TIMEOUT).into());
            path.clone()
                .filter(|path| *path != *"")
                .map(|path| Script { path, timeout })
        };
        Ok(Board {
            probe: given(&self.probe_id).or(Some(id.clone())),
            id,
            platforms,
            port: given(&self.serial_pty)
                .map(|command| Port::from_command(&command))
                .or(serial),
            other_ports: Vec::new(),
            baud,
            dtr: self.dtr,
            rts: self.rts,
            rtt: self.rtt == Some(true),
            fixtures: self.fixtures.clone().unwrap_or_default(),
            run_with_fixture_only: self.run_with_fixture_only == Some(true),
            flashing: Flashing {
                runner: given(&self.runner),
                runner_params: self.runner_params.clone().unwrap_or_default(),
                command: given(&self.flash_command),
                west_params: self.base_params.clone().unwrap_or_default(),
                west_subcommand: given(&self.west_flash_cmd),
                chip: given(&self.chip),
                address: None,
                erase: self.erase == Some(true),
                recover: self.recover == Some(true),
                always: self.always_flash == Some(true),
                timeout: self
                    .flash_timeout
                    .map(|seconds| Duration::from_secs(seconds.into())),
                before_console: self.flash_before == Some(true),
                with_test: self.flash_with_test == Some(true),
            },
            scripts: Scripts {
                pre: script(&self.pre_script, timeouts.pre_script_timeout),
                post_flash: script(&self.post_flash_script, timeouts.post_flash_timeout),
                post: script(&self.post_script, timeouts.post_script_timeout),
                failure: script(&self.failure_script, timeouts.failure_script_timeout),
                recovery: script(&self.recovery_script, None),
            },
        })
    }
}

/// A map of `entries`, without the keys in `left_out`. Its values are JSON, which is also YAML.
pub fn render<'a>(entries: impl IntoIterator<Item = &'a Entry>, left_out: &[&str]) -> String {
    use serde_json::Value;
    let mut text = String::new();
    for entry in entries {
        let Ok(Value::Object(keys)) = serde_json::to_value(entry) else {
            continue;
        };
        let kept = keys
            .into_iter()
            .filter(|(key, value)| !value.is_null() && !left_out.contains(&key.as_str()));
        for (index, (key, mut value)) in kept.enumerate() {
            if let Value::Object(inner) = &mut value {
                inner.retain(|_, value| !value.is_null());
            }
            text += &format!("{} {key}: {value}\n", if index == 0 { '-' } else { ' ' });
        }
    }
    text
}
