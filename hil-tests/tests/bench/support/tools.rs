//! OpenOCD, pyOCD and other programs as clients.

use std::io::{Read, Seek};
use std::process::{Child, Command, Stdio};

use hil_tests::VirtualBoard;

use super::images::Image;
use super::wait_until;

/// Flashes and verifies `image`, then does `reset run` or `reset halt`.
pub fn openocd(board: &VirtualBoard, image: &Image, reset: &str) -> Command {
    let hex = image.hex.display();
    let mut command = Command::new("openocd");
    command.arg("-f").arg(board.openocd_config());
    for step in [
        "gdb_port disabled; tcl_port disabled; telnet_port disabled",
        "init; reset init",
        &format!("flash write_image erase {{{hex}}}; verify_image {{{hex}}}"),
        reset,
        "shutdown",
    ] {
        command.args(["-c", step]);
    }
    command
}

pub fn pyocd(board: &VirtualBoard, image: &Image) -> Command {
    let mut command = Command::new("pyocd");
    command
        .args(["flash", "-W", "-t", "nrf51822", "-u", board.pyocd_uid()])
        .arg(&image.hex);
    command
}

/// Returns what a successful command printed.
pub fn run(command: &mut Command) -> String {
    let mut log = tempfile::tempfile().unwrap();
    command
        .stdout(log.try_clone().unwrap())
        .stderr(log.try_clone().unwrap());
    let mut process = Process::spawn(command);
    let succeeded = process.wait_for_success();
    let mut output = String::new();
    log.rewind()
        .and_then(|()| log.read_to_string(&mut output))
        .unwrap();
    assert!(succeeded, "{command:?} failed:\n{output}");
    output
}

/// Gets SIGKILL when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        Self(
            command
                .stdin(Stdio::null())
                .spawn()
                .unwrap_or_else(|error| {
                    let program = command.get_program().to_string_lossy();
                    let remedy = match &*program {
                        "pyocd" => "pip install pyocd",
                        "openocd" => "apt install openocd",
                        "arm-none-eabi-nm" => "apt install gcc-arm-none-eabi",
                        _ => panic!("cannot run `{program}`: {error}"),
                    };
                    panic!("cannot run `{program}`: {error}; get it with `{remedy}`")
                }),
        )
    }

    pub fn spawn_quietly(command: &mut Command) -> Self {
        Self::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()))
    }

    pub fn wait_for_success(&mut self) -> bool {
        wait_until("the program ends", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().success()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
