//! The console while the board is flashed and started, when something else has our attention.

use std::time::Duration;

use super::early_output::EarlyOutput;
use crate::bench::console::Line;
use crate::record::Failure;

pub struct Listener<'a> {
    /// None for RTT.
    pub line: Option<Line<'a>>,
    pub early: EarlyOutput,
    /// False while the port has to stay closed.
    is_listening: bool,
}

impl<'a> Listener<'a> {
    pub fn new(line: Option<Line<'a>>, early: EarlyOutput) -> Self {
        Self {
            line,
            early,
            is_listening: false,
        }
    }

    pub async fn open(&mut self, patience: Duration) -> Result<(), Failure> {
        self.is_listening = true;
        match &mut self.line {
            Some(line) => {
                line.expect_return();
                line.open(patience).await
            }
            None => Ok(()),
        }
    }

    pub fn close(&mut self) {
        self.is_listening = false;
        self.line.iter_mut().for_each(Line::close);
    }

    pub fn hold_in_reset(&mut self, held: bool) {
        self.line
            .iter_mut()
            .for_each(|line| line.hold_in_reset(held));
    }

    /// Keeps reading meanwhile: a port's buffer is small, and a full one may stall the firmware.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        tokio::select! {
            biased;
            done = work => done,
            () = self.until(|_| false) => unreachable!("nothing is enough"),
        }
    }

    /// Never returns if the console fails, which shows again at its next use.
    pub async fn until(&mut self, is_enough: impl Fn(&EarlyOutput) -> bool) {
        while !is_enough(&self.early) {
            let line = self.line.as_mut().filter(|_| self.is_listening);
            match async { line?.read().await.ok() }.await {
                Some(bytes) => self.early.push(bytes),
                None => std::future::pending().await,
            }
            tokio::task::coop::consume_budget().await;
        }
    }

    /// Drops all that the board has printed. False if it goes on printing.
    pub async fn drain(&mut self) -> Result<bool, Failure> {
        // The firmware itself may be what serves the port, so it need not be there yet.
        let _ = self.open(Duration::ZERO).await;
        let is_quiet = match &mut self.line {
            Some(line) => line.drain().await?,
            None => true,
        };
        self.early.clear();
        Ok(is_quiet)
    }
}
