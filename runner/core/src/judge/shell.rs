//! twister's shell harness: types commands into Zephyr's shell, and checks each answer.

use std::sync::Arc;
use std::time::Duration;

use fancy_regex::Regex;

use super::console::Goal;
use super::harness::Input;
use super::patterns::{LineBuffer, compile, forms_of};
use crate::record::{Failure, FailureKind};
use crate::text::shortened;

/// A console takes this much input at once, so typing never has to wait.
const MAX_COMMAND: usize = 1024;
/// How much of a wrong answer the failure's message quotes. The case's output has the rest.
const QUOTED_ANSWER: usize = 200;

/// Until the shell answers, Enter is pressed this often. Its first prompt may have gone unheard.
const ENTER_BEFORE_PROMPT: Duration = Duration::from_millis(500);
/// Zephyr's shell drops what is typed just after its first prompt, so one Enter is not enough.
const ENTER_AFTER_PROMPT: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub struct ShellScript {
    prompt: String,
    steps: Vec<Step>,
}

#[derive(Debug)]
struct Step {
    command: String,
    /// Has to match at the start of a line of the answer.
    expected: Option<Regex>,
}

impl ShellScript {
    /// `steps` are the commands, each with the pattern that it expects.
    pub fn new<'a>(
        prompt: &str,
        steps: impl IntoIterator<Item = (&'a str, Option<&'a str>)>,
    ) -> Result<Self, String> {
        let to_step = |(command, expected): (&str, Option<&str>)| {
            // A command that was copied from a web page may have no-break spaces, which the shell drops.
            let command = command.replace('\u{a0}', " ");
            let command = command.trim();
            if command.is_empty()
                || command.len() > MAX_COMMAND
                || command.contains(char::is_control)
            {
                let start = shortened(command, 60);
                return Err(format!(
                    "the shell command {start:?} is not one line of 1 to {MAX_COMMAND} bytes"
                ));
            }
            let expected = expected.filter(|pattern| !pattern.is_empty());
            Ok(Step {
                command: command.to_owned(),
                expected: expected.map(compile).transpose()?,
            })
        };
        if prompt.trim().is_empty() {
            return Err(
                "the shell's prompt is empty, so nothing shows when a command has ended".to_owned(),
            );
        }
        Ok(Self {
            prompt: prompt.trim().to_owned(),
            steps: steps.into_iter().map(to_step).collect::<Result<_, _>>()?,
        })
    }
}

impl Step {
    fn is_answered_by(&self, line: &[u8]) -> bool {
        let Some(pattern) = &self.expected else {
            return false;
        };
        forms_of(line)
            .iter()
            .any(|form| matches!(pattern.find(form), Ok(Some(found)) if found.start() == 0))
    }
}

enum Phase {
    /// The shell has yet to answer an empty line.
    Greeting {
        has_prompt: bool,
    },
    /// The shell has yet to repeat the command. It breaks a long one into lines, which are joined here.
    Echo(String),
    Answer(Answer),
    Done,
}

#[derive(Default)]
struct Answer {
    has_matched: bool,
    first_line: Option<String>,
}

/// How far a [`ShellScript`] has come.
pub struct Dialogue {
    script: Arc<ShellScript>,
    step: usize,
    phase: Phase,
    line: LineBuffer,
    input: Option<Input>,
    failure: Option<Failure>,
}

impl Dialogue {
    pub fn new(script: Arc<ShellScript>) -> Self {
        Self {
            script,
            step: 0,
            phase: Phase::Greeting { has_prompt: false },
            line: LineBuffer::default(),
            input: Some(enter_at(ENTER_BEFORE_PROMPT)),
            failure: None,
        }
    }

    fn begin_step(&mut self, step: usize) {
        self.step = step;
        // The second line end waits behind the command, and then ends the line of the next prompt.
        self.input = (self.script.steps.get(step)).map(|step| Input {
            text: format!("{}\n\n", step.command),
            at: Duration::ZERO,
        });
        self.phase = match self.input {
            Some(_) => Phase::Echo(String::new()),
            None => Phase::Done,
        };
    }

    fn read_line(&mut self, line: &[u8]) {
        let script = self.script.clone();
        let [_, text] = forms_of(line);
        let after_prompt = text
            .rsplit_once(&script.prompt)
            .map(|(_, rest)| rest.trim());
        let Some(step) = script.steps.get(self.step) else {
            return;
        };
        match &mut self.phase {
            Phase::Greeting { .. } if after_prompt == Some("") => self.begin_step(0),
            Phase::Greeting { .. } | Phase::Done => {}
            Phase::Echo(heard) => {
                heard.push_str(&without_spaces(&text));
                if heard.contains(&without_spaces(&step.command)) {
                    self.phase = Phase::Answer(Answer::default());
                } else {
                    heard.drain(
                        ..heard.floor_char_boundary(heard.len().saturating_sub(MAX_COMMAND)),
                    );
                }
            }
            // After a log message, the shell shows the prompt and the typed command once more.
            Phase::Answer(answer) if after_prompt == Some(&step.command) => {
                *answer = Answer::default()
            }
            Phase::Answer(answer) => {
                answer.has_matched |= step.is_answered_by(line);
                if after_prompt.is_some() {
                    self.failure = answer.failure_of(step);
                    if self.failure.is_none() {
                        self.begin_step(self.step + 1);
                    }
                } else if answer.first_line.is_none() && !text.trim().is_empty() {
                    answer.first_line = Some(text.trim().to_owned());
                }
            }
        }
    }
}

fn enter_at(at: Duration) -> Input {
    let text = "\n".to_owned();
    Input { text, at }
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

impl Answer {
    fn failure_of(&self, step: &Step) -> Option<Failure> {
        let is_unknown = |line: &String| line.ends_with(": command not found");
        let expected = match &step.expected {
            _ if self.has_matched => return None,
            Some(pattern) => format!(", with no line matching `{pattern}`"),
            None if self.first_line.as_ref().is_some_and(is_unknown) => String::new(),
            None => return None,
        };
        let answer = match &self.first_line {
            Some(line) => format!("`{}`", shortened(line, QUOTED_ANSWER)),
            None => "nothing".to_owned(),
        };
        let message = format!("`{}` answered {answer}{expected}", step.command);
        Some(Failure::new(FailureKind::Assertion, message))
    }
}

impl Goal for Dialogue {
    fn feed(&mut self, mut bytes: &[u8]) -> bool {
        let before = self.step;
        while self.failure.is_none()
            && let Some(line) = self.line.next_line(&mut bytes)
        {
            self.read_line(&line);
        }
        self.step > before
    }

    fn preview(&mut self, unfinished_line: &[u8]) {
        if let Phase::Greeting {
            has_prompt: has_prompt @ false,
        } = &mut self.phase
            && forms_of(&self.line.followed_by(unfinished_line))[1].contains(&self.script.prompt)
        {
            *has_prompt = true;
            self.input = Some(enter_at(Duration::ZERO));
        }
    }

    fn end(&mut self) {}

    fn is_reached(&self) -> bool {
        matches!(self.phase, Phase::Done)
    }

    fn what_is_missing(&self) -> Option<String> {
        let command = || &self.script.steps[self.step].command;
        match self.phase {
            Phase::Greeting { has_prompt: false } => {
                Some(format!("with no shell prompt `{}`", self.script.prompt))
            }
            Phase::Greeting { has_prompt: true } => {
                Some("at a prompt that takes no input".to_owned())
            }
            Phase::Echo(_) => Some(format!("before the shell took the command `{}`", command())),
            Phase::Answer(_) => Some(format!("during the command `{}`", command())),
            Phase::Done => None,
        }
    }

    fn asks_for(&self, line: &[u8]) -> bool {
        let step = self.script.steps.get(self.step);
        step.is_some_and(|step| step.is_answered_by(line))
    }

    fn take_failure(&mut self) -> Option<Failure> {
        self.failure.take()
    }

    fn next_input(&self) -> Option<&Input> {
        self.input.as_ref()
    }

    fn typed(&mut self, now: Duration) {
        self.input = match self.phase {
            Phase::Greeting { has_prompt: false } => Some(enter_at(now + ENTER_BEFORE_PROMPT)),
            Phase::Greeting { has_prompt: true } => Some(enter_at(now + ENTER_AFTER_PROMPT)),
            _ => None,
        };
    }
}
