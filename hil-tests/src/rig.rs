//! One board's parts, wired together, and the thread that runs them.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use crate::chip::Chip;
use crate::host::{WaitSet, read_available};
use crate::power_switch::PowerSwitch;
use crate::probe::Probe;
use crate::uart::Uart;
use crate::{Error, Result};

type Job = Box<dyn FnOnce(&mut Rig) + Send>;

pub struct Rig {
    pub chip: Chip,
    pub probe: Probe,
    pub uart: Uart,
    pub power_switch: PowerSwitch,
    pub power_cycles: u64,
}

impl Rig {
    fn assemble(dir: &Path) -> Result<Self> {
        Ok(Self {
            chip: Chip::blank(dir.join("qemu.log"))?,
            probe: Probe::plug_in(dir.join("bus-pirate"))?,
            uart: Uart::plug_in(dir.join("uart"))?,
            power_switch: PowerSwitch::install(dir.join("power-cycle"))?,
            power_cycles: 0,
        })
    }

    pub fn power_cycle(&mut self) -> Result<()> {
        self.power_cycles += 1;
        self.probe.restart(&mut self.chip);
        self.chip.power_cycle();
        self.uart.serve(&mut self.chip)
    }

    /// Serves until the far end of `doorbell` closes.
    fn run(mut self, doorbell: &UnixStream, jobs: &Receiver<Job>) -> Result<()> {
        while read_available(doorbell, &mut Vec::new()) {
            // Taken first, so that a job sees the effects of all that its sender did before.
            let due: Vec<Job> = jobs.try_iter().collect();
            self.serve()?;
            for job in due {
                job(&mut self);
            }
            let mut set = WaitSet::default();
            set.readable(doorbell);
            self.chip.wait_on(&mut set);
            self.probe.wait_on(&mut set);
            self.uart.wait_on(&mut set);
            self.power_switch.wait_on(&mut set);
            set.wait()?;
        }
        Ok(())
    }

    fn serve(&mut self) -> Result<()> {
        self.chip.poll()?;
        self.probe.serve(&mut self.chip)?;
        self.uart.serve(&mut self.chip)?;
        self.probe.send_replies();
        if let Some(request) = self.power_switch.next_request() {
            self.power_cycle()?;
            request.confirm();
        }
        Ok(())
    }
}

/// Every QEMU is spawned by this thread, so its parent-death signal lasts as long as the board.
pub struct RigThread {
    jobs: Sender<Job>,
    doorbell: UnixStream,
    thread: Option<JoinHandle<()>>,
}

impl RigThread {
    pub fn start(dir: PathBuf) -> Result<Self> {
        let (doorbell, bell) = UnixStream::pair()
            .and_then(|(doorbell, bell)| bell.set_nonblocking(true).map(|()| (doorbell, bell)))
            .map_err(Error::host("create a socket pair"))?;
        let (jobs, job_queue) = mpsc::channel();
        let (report_start, started) = mpsc::channel();
        let body = move || match Rig::assemble(&dir) {
            Err(error) => drop(report_start.send(Err(error))),
            Ok(rig) => {
                let _ = report_start.send(Ok(()));
                if let Err(error) = rig.run(&bell, &job_queue) {
                    eprintln!(
                        "error: the board in {} stopped: {}",
                        dir.display(),
                        error.with_causes()
                    );
                }
            }
        };
        let thread = thread::Builder::new()
            .name("virtual-board".into())
            .spawn(body)
            .map_err(Error::host("start a thread"))?;
        let this = Self {
            jobs,
            doorbell,
            thread: Some(thread),
        };
        started
            .recv()
            .expect("the board's thread reports how it started")?;
        Ok(this)
    }

    /// Runs `job` on the board's thread and waits for its result.
    pub fn call<T: Send + 'static>(&self, job: impl FnOnce(&mut Rig) -> T + Send + 'static) -> T {
        let (reply, result) = mpsc::channel();
        // Should the thread have ended, the job is dropped and `recv` fails.
        let _ = self
            .jobs
            .send(Box::new(move |rig| drop(reply.send(job(rig)))));
        let _ = (&self.doorbell).write_all(&[0]);
        result
            .recv()
            .expect("the virtual board has stopped; the reason is on stderr")
    }
}

impl Drop for RigThread {
    fn drop(&mut self) {
        let _ = self.doorbell.shutdown(Shutdown::Both);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
