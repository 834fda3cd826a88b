//! Runs one command of a build, or restores what it made from the same inputs before.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::memfd::{MFdFlags, memfd_create};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use ztest_core::text::shortened;

use crate::cache::{Entry, Outputs};
use crate::compile::Unit;
use crate::digest::Digest;
use crate::environment::{self, Environment};
use crate::files::{Depth, Input, State};
use crate::observe::{self, Observation, Requests};
use crate::places::{Places, is_within};
use crate::python;
use crate::work::Work;

/// What a shell returns for a program that it cannot start.
const NOT_STARTED: i32 = 127;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    /// The program and its arguments.
    pub words: Vec<String>,
    pub dir: String,
    pub environment: Environment,
    /// Files that it is known to read. They go into the key, which spares a search of other results.
    pub reads: Vec<String>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Plain,
    /// A compiler, whose object may serve other configurations.
    Compile,
    /// CMake. Each Python script that it runs is a step of its own.
    Configure { generation: u64 },
    /// One of those scripts. It runs in CMake's slot.
    Script,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Output {
    pub code: i32,
    /// Only a script's standard error is kept apart from this.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Default)]
pub struct Ran {
    pub output: Output,
    pub inputs: Vec<Input>,
    pub written: Vec<String>,
    /// Empty if the result was restored.
    pub programs: Vec<String>,
    /// Why its inputs are not all known.
    pub why_not_reusable: Option<String>,
}

/// A step in one build.
struct Run<'a> {
    step: &'a Step,
    work: &'a Work<'a>,
    places: &'a Places,
    unit: Option<Unit<'a>>,
}

pub fn run(step: &Step, work: &Work) -> io::Result<Ran> {
    let builder = work.builder;
    let places = Places {
        application: python::shared_application(step, &work.application),
        ..work.places.clone()
    };
    let unit = || {
        Unit::new(
            &step.words,
            &work.application,
            &builder.files,
            &builder.vocabularies,
            &places,
        )
    };
    let run = Run {
        step,
        work,
        places: &places,
        unit: (step.kind == Kind::Compile).then(unit),
    };
    let has_slot = step.kind == Kind::Script;
    if !builder.cache.is_on() {
        let _slot = (!has_slot).then(|| builder.slots.take());
        return run.execute(None);
    }
    let (key, mut tried) = (run.key(), Vec::new());
    if let Some(ran) = run.restore(key, &mut tried)? {
        return Ok(ran);
    }
    // Another build may be running this very step. If so, its result is likely to serve.
    let _lock = builder.cache.lock_step(key, |wait| match has_slot {
        true => builder.slots.lend_during(wait),
        false => wait(),
    });
    if let Some(ran) = run.restore(key, &mut tried)? {
        return Ok(ran);
    }
    let _slot = (!has_slot).then(|| builder.slots.take());
    run.execute(Some(key))
}

pub fn memory_file() -> io::Result<File> {
    Ok(memfd_create("output", MFdFlags::MFD_CLOEXEC)?.into())
}

pub fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

impl Run<'_> {
    fn key(&self) -> Digest {
        let (step, places) = (self.step, self.places);
        let general = |text: &String| places.general_text(text);
        let words = match &self.unit {
            Some(unit) => unit.fixed.clone(),
            None => step.words.iter().map(general).collect(),
        };
        let environment: Vec<_> = environment::for_key(&step.environment)
            .map(|(name, value)| (name, general(value)))
            .collect();
        let read = |path: &String| self.work.builder.files.input(path, places).state;
        let reads: Vec<_> = step.reads.iter().map(read).collect();
        let version = env!("CARGO_PKG_VERSION");
        Digest::of_value(&(
            version,
            step.kind,
            words,
            general(&step.dir),
            environment,
            reads,
        ))
    }

    /// Looks through the stored results but for those in `tried`, to which it adds.
    fn restore(&self, key: Digest, tried: &mut Vec<PathBuf>) -> io::Result<Option<Ran>> {
        let (builder, places) = (self.work.builder, self.places);
        let application = self.work.places.general_text(&self.work.application);
        let mut used_macros = FxHashMap::default();
        for (mut entry, stored) in builder.cache.entries(key, tried) {
            let holds = |input: &mut Input| {
                places.make_specific(&mut input.path);
                if let State::Link(target) = &mut input.state {
                    places.make_specific(target);
                }
                let holds = builder.files.holds(input, places);
                if !holds {
                    tracing::trace!("{}: {} differs", self.name(), input.path);
                }
                holds
            };
            if entry
                .application
                .as_ref()
                .is_some_and(|it| *it != application)
                || !entry.inputs.iter_mut().all(holds)
            {
                continue;
            }
            if let (Some(unit), Some(mut macros)) = (&self.unit, entry.macros) {
                // What was read beside another application may lie inside this one.
                if unit.application_of(&entry.inputs) != entry.application
                    || !unit.accepts(&mut macros, &entry.inputs, &mut used_macros)
                {
                    tracing::trace!("{}: its macros differ", self.name());
                    continue;
                }
                entry.inputs.extend(macros.tables);
            }
            let Some(packed) = stored.result() else {
                continue;
            };
            let mut outputs = Outputs::restore(&packed, places)?;
            return Ok(Some(Ran {
                written: outputs.take_paths(),
                inputs: entry.inputs,
                output: Output {
                    code: 0,
                    stdout: outputs.stdout,
                    stderr: outputs.stderr,
                },
                ..Ran::default()
            }));
        }
        Ok(None)
    }

    fn name(&self) -> String {
        match &self.step.words[..] {
            [.., source] if self.unit.is_some() => source.clone(),
            words => {
                let line = words.join(" ").replace(&self.places.work, "WORK");
                shortened(&line.replace('\n', " "), 600).into_owned()
            }
        }
    }

    /// Stores the result under `key`, if one is given.
    fn execute(&self, key: Option<Digest>) -> io::Result<Ran> {
        let (step, work, builder) = (self.step, self.work, self.work.builder);
        work.check_not_cancelled()?;
        let started = Instant::now();
        let (stdout, stderr) = (memory_file()?, memory_file()?);
        let errors = if step.kind == Kind::Script {
            &stderr
        } else {
            &stdout
        };
        let mut command = Command::new(&step.words[0]);
        command.args(&step.words[1..]);
        observe::start_in(&mut command, step.dir.as_ref())?;
        command
            .env_clear()
            .envs(&step.environment)
            .stdin(Stdio::null());
        command
            .stdout(stdout.try_clone()?)
            .stderr(errors.try_clone()?);

        let mut seen = Observation::new(Some(&builder.files), self.places, &work.ignored);
        let is_cancelled = &|| builder.is_cancelled();
        let status = match (key, step.kind) {
            (None, _) => observe::run_unwatched(&mut command, is_cancelled),
            (_, Kind::Configure { .. }) => {
                seen.only_finds_sources = true;
                let socket = python::listen(&mut command)?;
                let serve = &mut |stream, seen: &mut Observation| python::serve(stream, seen, work);
                let socket = &socket;
                observe::run(
                    &mut command,
                    &mut seen,
                    Some(Requests { socket, serve }),
                    is_cancelled,
                )
            }
            _ => observe::run(&mut command, &mut seen, None, is_cancelled),
        };
        let mut output = Output {
            code: NOT_STARTED,
            stdout: contents(stdout)?,
            stderr: contents(stderr)?,
        };
        match status {
            Ok(status) => output.code = status.code().unwrap_or(128 + status.signal().unwrap_or(0)),
            Err(error) => {
                output.stdout = format!("error: cannot run {}: {error}\n", step.words[0]).into()
            }
        }
        // The calls of a command that was cut off have not all been seen.
        work.check_not_cancelled()?;
        let inputs = seen.take_inputs(&builder.files);
        if seen.why_not_reusable.is_some() {
            builder.files.forget();
        } else if let Some(key) = key.filter(|_| output.code == 0)
            && let Err(error) = self.store(key, inputs.clone(), &seen, &output)
        {
            tracing::debug!("not stored: {error}");
        }
        tracing::debug!(
            "ran in {} ms: {}",
            started.elapsed().as_millis(),
            self.name()
        );
        Ok(Ran {
            output,
            inputs,
            written: seen.written.into_iter().collect(),
            programs: seen.programs.into_iter().collect(),
            why_not_reusable: seen.why_not_reusable,
        })
    }

    /// Whether the step has used the application's directory for more than the files that it was given.
    fn needs_application(&self, inputs: &[Input], seen: &Observation) -> bool {
        let Some(application) = &self.places.application else {
            return false;
        };
        let is_own_find = |input: &Input| {
            is_within(&input.path, application)
                && input.state.depth() != Depth::Kind
                && !self.step.words.contains(&input.path)
        };
        seen.has_left_application || seen.programs.len() > 1 || inputs.iter().any(is_own_find)
    }

    fn store(
        &self,
        key: Digest,
        mut inputs: Vec<Input>,
        seen: &Observation,
        output: &Output,
    ) -> io::Result<()> {
        let (places, work) = (self.places, self.work);
        let mut entry = Entry::default();
        if let Some(unit) = &self.unit {
            let macros = unit.macro_use(&mut inputs);
            entry.macros = Some(macros.ok_or(io::Error::other("a source has changed"))?);
            entry.application = unit.application_of(&inputs);
        } else if self.needs_application(&inputs, seen) {
            entry.application = Some(work.places.general_text(&work.application));
        }
        entry.inputs = inputs;
        let tables = entry.macros.iter_mut().flat_map(|it| &mut it.tables);
        for input in entry.inputs.iter_mut().chain(tables) {
            input.path = places.general_text(&input.path);
            if let State::Link(target) = &mut input.state {
                *target = places.general_text(target);
            }
        }
        let packed = Outputs::pack(seen, &output.stdout, &output.stderr, places)?;
        work.note_stored(work.builder.cache.store(key, &entry, &packed)?);
        Ok(())
    }
}
