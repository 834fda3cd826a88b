//! A west runner's arguments, as the build and the hardware map give them.

use crate::record::Failure;

/// What a runner's options are. Names are separated by spaces.
pub struct Known {
    pub runner: &'static str,
    pub values: &'static str,
    pub switches: &'static str,
}

/// Options of every runner. The ones for debugging and RTT have no bearing on flashing.
const COMMON_VALUES: &str = "--dev-id -i --tool-opt -O --dt-flash --gdb-port --gdb-client-port --gdb-init --gdb-host --gdbserver --telnet-port --tcl-port --rtt-port --rtt-address";
const COMMON_SWITCHES: &str = "--erase --no-erase --reset --no-reset --tui";

/// In order; the last of a single-valued option wins.
pub struct Options {
    given: Vec<(String, String)>,
}

impl Options {
    pub fn parse(known: &Known, arguments: &[String]) -> Result<Self, Failure> {
        let is_in = |lists: [&str; 2], name: &str| {
            lists
                .iter()
                .flat_map(|list| list.split(' '))
                .any(|known| known == name)
        };
        let refuse = |problem: String| {
            let runner = known.runner;
            Failure::usage(format!(
                "{problem}\nhint: correct or remove it, or leave the flashing to west with `--runner west:{runner}`"
            ))
        };
        let mut given = Vec::new();
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let (name, attached) = argument
                .split_once('=')
                .map_or((argument.as_str(), None), |(name, value)| {
                    (name, Some(value))
                });
            let value = match attached {
                _ if is_in([known.values, COMMON_VALUES], name) => attached
                    .or_else(|| arguments.next().map(String::as_str))
                    .ok_or_else(|| {
                        refuse(format!(
                            "the {} argument `{name}` has no value",
                            known.runner
                        ))
                    })?,
                None if is_in([known.switches, COMMON_SWITCHES], name) => "",
                _ => {
                    return Err(refuse(format!(
                        "the {} argument `{argument}` is not one that ztest-runner understands",
                        known.runner
                    )));
                }
            };
            let name = match name {
                "-i" => "--dev-id",
                "-O" => "--tool-opt",
                other => other,
            };
            given.push((name.to_owned(), value.to_owned()));
        }
        Ok(Self { given })
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.given
            .iter()
            .filter(move |(given, _)| given == name)
            .map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// `option value`, if `name` was given.
    pub fn as_option<'a>(&'a self, name: &str, option: &'a str) -> Vec<&'a str> {
        self.get(name)
            .map_or(Vec::new(), |value| vec![option, value])
    }

    /// Each value is split as a shell would split it.
    pub fn words(&self, name: &str) -> Result<Vec<String>, Failure> {
        let split = |text: &str| {
            shlex::split(text).ok_or(Failure::usage(format!(
                "`{name}={text}` has an unclosed quote"
            )))
        };
        Ok(self
            .all(name)
            .map(split)
            .collect::<Result<Vec<_>, _>>()?
            .concat())
    }

    pub fn wants_erase(&self) -> bool {
        self.given
            .iter()
            .rfind(|(name, _)| name == "--erase" || name == "--no-erase")
            .is_some_and(|(name, _)| name == "--erase")
    }
}
