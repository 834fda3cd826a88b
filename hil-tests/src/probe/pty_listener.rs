//! Gives each client of a serial probe a pty of its own, as `accept` does for sockets.
//!
//! A killed client then leaves nothing behind: no half command, unread reply or `TIOCEXCL`.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::host::{Connection, Pty, PtyLink, WaitSet};

pub struct PtyListener {
    link: PtyLink,
    unused: Option<Pty>,
}

impl PtyListener {
    pub fn listen(path: PathBuf) -> Result<Self> {
        let mut listener = Self {
            link: PtyLink::new(path),
            unused: None,
        };
        listener.reopen()?;
        Ok(listener)
    }

    pub fn path(&self) -> &Path {
        self.link.path()
    }

    pub fn close(&mut self) {
        self.link.remove();
        self.unused = None;
    }

    pub fn reopen(&mut self) -> Result<()> {
        if self.unused.is_none() {
            let pty = Pty::open()?;
            self.link.point_at(&pty)?;
            self.unused = Some(pty);
        }
        Ok(())
    }

    pub fn accept(&mut self) -> Result<Option<Connection>> {
        let Some(used) = self.unused.take_if(|pty| pty.is_used()) else {
            return Ok(None);
        };
        self.reopen()?;
        Ok(Some(Connection::new(used.master)))
    }

    pub fn wait_on<'fd>(&'fd self, set: &mut WaitSet<'fd>) {
        if let Some(pty) = &self.unused {
            set.readable(&pty.master);
        }
    }
}
