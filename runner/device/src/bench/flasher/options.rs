//! A west runner's arguments, as the build and the user give them.

use ztest_core::error::Error;
/// The options of one flasher, separated by spaces. `--name|--synonym` is stored as `--name`.
pub struct Known {
    pub runner: &'static str,
    /// The option that gives its program's path, if it has one.
    pub program: &'static str,
    pub values: &'static str,
    pub switches: &'static str,
}

const COMMON_VALUES: &str = "--dev-id|-i|--id|--snr|--board-id|--serial --tool-opt|-O --dt-flash";
const COMMON_SWITCHES: &str = "--erase --no-erase --reset|--reset-after-load";

/// These are for `west debug` and `west rtt`, and have no bearing on flashing.
const DEBUG_VALUES: &str = "--gdb --gdb-port --gdb-client-port --gdb-init --gdb-init-file --gdb-host --gdbserver --telnet-port --tcl-port --rtt-port --rtt-address --target-handle";
const DEBUG_SWITCHES: &str = "--tui --rtt-server --no-halt --no-load --no-targets";

/// Parsed options, in order. Where an option takes one value, the last one wins.
pub struct Options {
    pub known: &'static Known,
    given: Vec<(&'static str, String)>,
    /// The index in `given` of the user's first option.
    users_from: usize,
}

impl Known {
    /// Returns the option's full name, and whether it takes a value.
    /// As in west, a unique prefix is enough.
    fn look_up(&self, name: &str, has_value: bool) -> Option<(&'static str, bool)> {
        let values = [self.program, self.values, COMMON_VALUES, DEBUG_VALUES];
        let switches = [self.switches, COMMON_SWITCHES, DEBUG_SWITCHES];
        let lists = [(&values[..], true), (&switches[..], false)];
        let matching = |is_match: &dyn Fn(&str) -> bool| {
            let mut found = Vec::new();
            for (lists, takes_value) in lists.iter().filter(|(_, takes)| *takes || !has_value) {
                let options = lists.iter().flat_map(|list| list.split_whitespace());
                let options = options.filter(|option| option.split('|').any(is_match));
                found.extend(
                    options.filter_map(|option| Some((option.split('|').next()?, *takes_value))),
                );
            }
            found
        };
        let exact = matching(&|spelling| spelling == name);
        // These are west's own options, so they must not be taken as prefixes of longer ones.
        let may_be_short = name.len() > 2 && !["--file", "--no-reset"].contains(&name);
        let longer = matching(&|spelling| may_be_short && spelling.starts_with(name));
        match (&exact[..], &longer[..]) {
            ([only], _) | ([], [only]) => Some(*only),
            _ => None,
        }
    }

    pub fn refuse(&self, argument: &str, problem: &str) -> Error {
        let runner = self.runner;
        Error::usage(format!("the {runner} argument `{argument}` {problem}")).with_hint(format!(
            "correct or remove it, or leave the flashing to west with `--runner west:{runner}`"
        ))
    }
}

/// `--name=value`, `-n=value`, `-nvalue`, or a name alone.
fn split_value(argument: &str) -> (&str, Option<&str>) {
    match argument.split_at_checked(2) {
        Some((name, rest)) if name != "--" && !rest.is_empty() => {
            (name, Some(rest.strip_prefix('=').unwrap_or(rest)))
        }
        _ => argument
            .split_once('=')
            .map_or((argument, None), |(name, value)| (name, Some(value))),
    }
}

impl Options {
    pub fn parse(
        known: &'static Known,
        defaults: &[String],
        users: &[String],
    ) -> Result<Self, Error> {
        let mut options = Self {
            known,
            given: Vec::new(),
            users_from: 0,
        };
        options.add(defaults)?;
        options.users_from = options.given.len();
        options.add(users)?;
        // Refuse `--dt-flash=n`, since we always flash a .bin file to the address
        // that it was linked for.
        options.choice("--dt-flash", &[("y", ()), ("yes", ()), ("Y", ())])?;
        Ok(options)
    }

    pub fn add(&mut self, arguments: &[String]) -> Result<(), Error> {
        let known = self.known;
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let (name, attached) = split_value(argument);
            let (name, takes_value) = known.look_up(name, attached.is_some()).ok_or_else(|| {
                known.refuse(argument, "is not one that ztest-runner understands")
            })?;
            let value = match takes_value {
                true => attached.or_else(|| arguments.next().map(String::as_str)),
                false => Some(""),
            };
            let value = value.ok_or_else(|| known.refuse(argument, "has no value"))?;
            self.given.push((name, value.to_owned()));
        }
        Ok(())
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self.given.iter().filter(move |(given, _)| *given == name);
        named.map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    /// The value that the hardware map or the command line gives.
    pub fn users(&self, name: &str) -> Option<&str> {
        let users = &self.given[self.users_from..];
        let is_given = users.iter().any(|(given, _)| *given == name);
        self.get(name).filter(|_| is_given)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn required(&self, name: &str) -> Result<&str, Error> {
        self.get(name).ok_or_else(|| {
            Error::usage(format!(
                "{} has no `{name}` for this board",
                self.known.runner
            ))
            .with_hint(format!(
                "give `{name}=NAME` with --runner-arg, or in the map's runner_params"
            ))
        })
    }

    /// What the option's value stands for among `choices`.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, Error> {
        let meaning = |value: &str| {
            let chosen = choices.iter().find(|(choice, _)| *choice == value);
            chosen.map(|(_, meaning)| *meaning).ok_or_else(|| {
                let names: Vec<_> = choices.iter().map(|(choice, _)| *choice).collect();
                let problem = format!("must be one of {}", names.join(", "));
                self.known.refuse(&format!("{name}={value}"), &problem)
            })
        };
        self.get(name).map(meaning).transpose()
    }

    /// Which of several rival options came last.
    pub fn last_of(&self, names: &[&str]) -> Option<&'static str> {
        let mut given = self.given.iter().map(|(name, _)| *name);
        given.rfind(|name| names.contains(name))
    }

    /// Returns `[option, value]` if `name` was given, and nothing otherwise.
    pub fn as_option<'a>(&'a self, name: &str, option: &'a str) -> Vec<&'a str> {
        self.get(name)
            .map_or(Vec::new(), |value| vec![option, value])
    }

    /// Each value is split as a shell would split it.
    pub fn words(&self, name: &str) -> Result<Vec<String>, Error> {
        let mut words = Vec::new();
        for text in self.all(name) {
            let unclosed =
                || (self.known).refuse(&format!("{name}={text}"), "has an unclosed quote");
            words.extend(shlex::split(text).ok_or_else(unclosed)?);
        }
        Ok(words)
    }

    pub fn wants_erase(&self) -> bool {
        self.last_of(&["--erase", "--no-erase"]) == Some("--erase")
    }

    pub fn wants_reset(&self) -> bool {
        self.last_of(&["--reset", "--no-reset"]) != Some("--no-reset")
    }
}
