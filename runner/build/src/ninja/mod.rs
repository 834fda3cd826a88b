//! Takes Ninja's place. The work directory is new, so each command is run or restored just once.

mod parse;
mod schedule;

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use self::parse::Edge;
use self::schedule::Schedule;
use crate::compile::Compile;
use crate::environment::{self, Environment};
use crate::step::{Kind, Step};
use crate::work::{Stopped, Work};

/// How sysbuild builds one of its images.
static INNER_BUILD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^cd (\S+) && \S+/cmake --build \.(?: && (.*))?$").unwrap());

/// CMake ends a command with this, which names the application and serves only Ninja.
static DEPFILE_FOR_NINJA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" && \S+ -E cmake_transform_depfile [^&]*$").unwrap());

struct Make<'a> {
    work: &'a Work<'a>,
    dir: &'a str,
    substitutions: &'a [(String, String)],
    compilers_environment: Environment,
}

/// Builds the default targets in `dir`. In each command, the `substitutions` are made first.
pub fn make(work: &Work, dir: &str, substitutions: &[(String, String)]) -> Result<(), Stopped> {
    let graph = parse::read(dir)?;
    let schedule = Schedule::of(&graph);
    schedule
        .sources
        .iter()
        .try_for_each(|path| work.require(path))?;
    // Making them all first keeps what a command finds from depending on its turn.
    let commands = schedule.edges().filter(|edge| !edge.command.is_empty());
    let outputs = commands.flat_map(|edge| &edge.outputs);
    let dirs: BTreeSet<_> = outputs
        .filter_map(|path| Path::new(path).parent())
        .collect();
    dirs.into_iter().try_for_each(fs::create_dir_all)?;

    let make = Make {
        work,
        dir,
        substitutions,
        compilers_environment: environment::for_compilers(&work.environment),
    };
    match schedule.run(work.builder.jobs, |edge| make.run_edge(edge))? {
        true => Ok(()),
        false => Err(io::Error::other("the rules in build.ninja depend on each other").into()),
    }
}

impl Make<'_> {
    fn substituted(&self, text: &str) -> String {
        let replace = |text: String, (from, to): &(String, String)| match text.contains(from) {
            true => text.replace(from, to),
            false => text,
        };
        self.substitutions.iter().fold(text.to_owned(), replace)
    }

    fn shell_step(&self, command: &str) -> Step {
        Step {
            dir: self.dir.to_owned(),
            ..self.work.step(["/bin/sh", "-c", command])
        }
    }

    fn run_edge(&self, edge: &Edge) -> Result<(), Stopped> {
        if edge.command.is_empty() {
            return Ok(());
        }
        if let Some((path, text)) = &edge.response {
            fs::write(path, self.substituted(text))?;
        }
        let mut command = self.substituted(&edge.command);
        command.truncate(
            DEPFILE_FOR_NINJA
                .find(&command)
                .map_or(command.len(), |it| it.start()),
        );
        if let Some(inner) = INNER_BUILD.captures(&command)
            && Path::new(&inner[1]).join("build.ninja").is_file()
        {
            make(self.work, &inner[1], self.substitutions)?;
            command = format!(
                "cd {} && {}",
                &inner[1],
                inner.get(2).map_or(":", |it| it.as_str())
            );
        }
        // The work directory's name in the debug information would tie an object to this build.
        let path_map = format!("-fdebug-prefix-map={}=.", self.work.build_dir);
        let mut step = self.shell_step(&command);
        if let Some(Compile { mut words }) = Compile::parse(&command) {
            words.insert(1, path_map);
            let source = words.last().filter(|path| path.starts_with('/'));
            step.reads.extend(source.cloned());
            step.environment.clone_from(&self.compilers_environment);
            (step.words, step.kind) = (words, Kind::Compile);
            return self.work.run(&step);
        }
        if command.contains(" NSI_CONFIG_FILE=") {
            // This is native_sim's makefile. Its library does not depend on the test.
            step.environment
                .insert("NSI_DEBUG".to_owned(), format!("-g {path_map}"));
            let mut library = step.clone();
            library.words[2] = command.replace("/Makefile all ", "/Makefile runner_lib ");
            self.work.run(&library)?;
        }
        let is_built = |path: &&String| path.ends_with(".a") || path.ends_with(".elf");
        step.reads.extend(
            edge.inputs[..edge.own_inputs]
                .iter()
                .filter(is_built)
                .cloned(),
        );
        self.work.run(&step)
    }
}
