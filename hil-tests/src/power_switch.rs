//! A script that power-cycles the board, as one for a switchable USB hub would.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::host::{Connection, TcpPort, WaitSet};
use crate::{Error, Result};

pub struct PowerSwitch {
    port: TcpPort,
    script: PathBuf,
}

/// The script waits until its request is confirmed.
pub struct Request(Connection);

impl PowerSwitch {
    pub fn install(script: PathBuf) -> Result<Self> {
        let port = TcpPort::listen()?;
        let text = format!(
            "#!/usr/bin/env bash\n\
             # Power-cycles a virtual board, and waits until that is done.\n\
             read -r reply < /dev/tcp/127.0.0.1/{} && [[ $reply == cycled ]]\n",
            port.address().port()
        );
        fs::write(&script, text)
            .and_then(|()| fs::set_permissions(&script, Permissions::from_mode(0o755)))
            .map_err(Error::creating(&script))?;
        Ok(Self { port, script })
    }

    pub fn script(&self) -> &Path {
        &self.script
    }

    pub fn wait_on<'fd>(&'fd self, set: &mut WaitSet<'fd>) {
        self.port.wait_on(set);
    }

    pub fn next_request(&self) -> Option<Request> {
        self.port.accept().map(Request)
    }
}

impl Drop for PowerSwitch {
    fn drop(&mut self) {
        // The port's number will go to someone else.
        let _ = fs::remove_file(&self.script);
    }
}

impl Request {
    pub fn confirm(mut self) {
        self.0.unsent.extend(b"cycled\n");
        self.0.send();
    }
}
