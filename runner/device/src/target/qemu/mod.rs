//! Runs an image under QEMU, with the build's own command line.

mod fast_clock;
mod run_files;
mod stub;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::process::Command;
use ztest_core::error::Error;
use ztest_core::judge::{Ending, Exit};
use ztest_core::text::{printable, shell_line};
use ztest_zephyr::image::Image;
use ztest_zephyr::qemu::Launch;

use self::fast_clock::AfterVerdict;
use self::stub::Stub;
use super::{Output, Session};
use crate::bench::flasher::find_program;
use crate::debug::{Selector, Stack};
use crate::os::{Keyboard, Process, Stream};
use ztest_core::judge::find_beginning;

/// QEMU's reason for not starting fits in this much output.
const OPENING: usize = 4096;

pub struct Qemu {
    process: Process,
    /// The console and QEMU's own messages.
    output: Stream,
    keyboard: Keyboard,
    stub: Stub,
    buffer: Vec<u8>,
    opening: Vec<u8>,
    command_line: String,
    ignores_crash: bool,
    has_fast_clock: bool,
    after_verdict: Option<AfterVerdict>,
}

impl Qemu {
    pub fn start(
        image: &Image,
        launch: &Launch,
        selector: Option<Selector>,
        tool_dirs: &[PathBuf],
    ) -> Result<Self, Error> {
        let name = Path::new(launch.program.file_name().unwrap_or_default());
        let program = find_program(&launch.program, &[]).or_else(|| find_program(name, tool_dirs));
        let program = program.ok_or(
            Error::bench(format!("{} is not installed", name.display()))
                .with_hint("install QEMU, or give its directory with --tool-dir"),
        )?;
        let is_missing = |file: &&PathBuf| !file.exists() && !run_files::is_run_file(file);
        if let Some(missing) = launch.files_in_build().iter().find(is_missing) {
            return Err(Error::usage(format!("{} is missing, and QEMU has to load it", missing.display())).with_hint("copy it here with the rest of the build; if the build lacks it too, `west build -t run` may make it"));
        }
        Self::spawn(image, &program, launch, selector)
            .map_err(|error| Error::bench(format!("cannot start {}: {error}", program.display())))
    }

    fn spawn(
        image: &Image,
        program: &Path,
        launch: &Launch,
        selector: Option<Selector>,
    ) -> io::Result<Self> {
        let stub = Stub::new(image, selector)?;
        let mut launch = launch.clone();
        for file in launch.files_in_build() {
            if run_files::is_run_file(&file) {
                let fresh = stub.dir().join(file.file_name().unwrap_or_default());
                run_files::make(&fresh, &image.file)?;
                launch.replace_file(&file, &fresh);
            }
        }
        let arguments = launch.arguments_for_us();
        let (ours, theirs) = io::pipe()?;
        let (keyboard, stdin) = Keyboard::new(image.settings.takes_input())?;
        let mut command = Command::new(program);
        command
            .args(&arguments)
            .args(stub.arguments())
            .current_dir(&launch.dir);
        command
            .stdin(stdin)
            .stderr(theirs.try_clone()?)
            .stdout(theirs);
        Ok(Self {
            process: Process::spawn(command, &[stub.descriptor()])?,
            output: Stream::new(ours)?,
            keyboard,
            stub,
            buffer: vec![0; 64 * 1024],
            opening: Vec::new(),
            command_line: shell_line(
                [program.to_string_lossy().into_owned()]
                    .iter()
                    .chain(&arguments),
            ),
            ignores_crash: image.settings.ignore_qemu_crash == Some(true),
            has_fast_clock: launch.has_fast_clock(),
            after_verdict: None,
        })
    }

    /// Halts the guest.
    pub async fn stacks(&mut self) -> Vec<Stack> {
        self.stub.halt().await.into_iter().collect()
    }

    fn ending(&self, exit: Exit) -> Ending {
        let said = printable(&self.opening);
        let is_own_message = |line: &&str| {
            line.starts_with("qemu")
                && !line.starts_with("qemu: fatal")
                && !line.contains("warning:")
        };
        match said
            .lines()
            .find(is_own_message)
            .or(said.is_empty().then_some("it printed nothing"))
        {
            Some(why) if exit != Exit::Code(0) && find_beginning(&self.opening).is_none() => {
                Ending::Fault(
                    Error::bench(format!(
                        "QEMU {exit} as it started: {why}\ncommand: {}",
                        self.command_line
                    ))
                    .into(),
                )
            }
            _ if self.ignores_crash => Ending::Stopped,
            _ => Ending::Exited(exit),
        }
    }

    /// The processor time that QEMU still has to use, if that decides when to stop listening.
    fn time_left(&self) -> Option<Duration> {
        Some(
            self.after_verdict
                .as_ref()?
                .time_left(self.process.processor_time()?),
        )
    }

    async fn next(&mut self) -> io::Result<Output<'_>> {
        let count = loop {
            let left = self.time_left();
            if left == Some(Duration::ZERO) {
                match self.output.read_now(&mut self.buffer)? {
                    Some(count) => break count,
                    None => return Ok(Output::Ended(Ending::Stopped)),
                }
            }
            tokio::select! {
                biased;
                count = self.output.read(&mut self.buffer) => break count?,
                error = self.stub.failure() => return Err(error),
                () = tokio::time::sleep(left.unwrap_or_default()), if left.is_some() => {}
            }
        };
        if count == 0 {
            let exit = self.process.wait().await?;
            return Ok(Output::Ended(self.ending(exit)));
        }
        self.opening
            .extend_from_slice(&self.buffer[..count.min(OPENING - self.opening.len())]);
        Ok(Output::Bytes(&self.buffer[..count]))
    }
}

impl Session for Qemu {
    fn send(&mut self, input: &[u8]) -> Result<(), Error> {
        let sent = self.keyboard.send(input);
        sent.map_err(|error| Error::bench(format!("cannot type into QEMU: {error}")))
    }

    fn set_passed(&mut self, quiet_period: Option<Duration>) {
        if self.has_fast_clock
            && let Some(quiet_period) = quiet_period
            && let Some(now) = self.process.processor_time()
        {
            let listening = self
                .after_verdict
                .get_or_insert(AfterVerdict::new(quiet_period, now));
            listening.heard_output(now);
        } else {
            self.after_verdict = None;
        }
    }

    async fn read(&mut self) -> Output<'_> {
        self.next().await.unwrap_or_else(|error| {
            Output::Ended(Ending::Fault(
                Error::bench(format!("cannot follow QEMU: {error}")).into(),
            ))
        })
    }
}
