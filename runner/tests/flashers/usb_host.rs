//! A host whose `/sys` and `/dev` show made-up USB devices, to the real libraries that list them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use test_support::runner::Runner;

use crate::build::write;
use crate::lab::Lab;

#[derive(Clone, Copy)]
pub enum Interface {
    /// A CDC ACM port, which takes two interfaces.
    Acm,
    /// The port of a serial adapter that has a driver of its own.
    UsbSerial,
    /// Of this class, and with this name.
    Other(u8, &'static str),
}

pub struct Device {
    pub vendor_id: u16,
    pub product_id: u16,
    pub product: &'static str,
    pub serial: &'static str,
    pub interfaces: &'static [Interface],
}

pub struct UsbHost<'a> {
    lab: &'a Lab,
    devices: usize,
    /// Each port's name under `/dev`, and its pty.
    ports: Vec<(String, PathBuf)>,
}

fn link(target: impl AsRef<Path>, path: PathBuf) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

impl<'a> UsbHost<'a> {
    pub fn new(lab: &'a Lab) -> Self {
        for dir in ["class/tty", "bus/usb/devices", "bus/usb-serial"] {
            fs::create_dir_all(lab.path("sys").join(dir)).unwrap();
        }
        Self {
            lab,
            devices: 0,
            ports: Vec::new(),
        }
    }

    fn sys(&self, path: &str) -> PathBuf {
        self.lab.path("sys").join(path)
    }

    /// The port called `console` is the lab's. Each other port NAME gets a pipe `NAME.wire`.
    pub fn plug_in(&mut self, device: &Device, console: &str) {
        self.devices += 1;
        let name = format!("1-{}", self.devices);
        let dir = format!("devices/usb1/{name}");
        link(
            format!("/sys/{dir}"),
            self.sys("bus/usb/devices").join(&name),
        );
        let attributes = [
            ("busnum", "1"),
            ("devnum", &(self.devices + 1).to_string()),
            ("devpath", &self.devices.to_string()),
            ("idVendor", &format!("{:04x}", device.vendor_id)),
            ("idProduct", &format!("{:04x}", device.product_id)),
            ("bcdDevice", "0100"),
            ("version", " 2.00"),
            ("bDeviceClass", "ef"),
            ("bDeviceSubClass", "02"),
            ("bDeviceProtocol", "01"),
            ("product", device.product),
            ("serial", device.serial),
        ];
        for (attribute, value) in attributes {
            write(self.sys(&dir).join(attribute), format!("{value}\n"));
        }
        let mut number = 0;
        for interface in device.interfaces {
            let (class, label, count) = match *interface {
                Interface::Acm => (2, "CDC", 2),
                Interface::UsbSerial => (0xff, device.product, 1),
                Interface::Other(class, label) => (class, label, 1),
            };
            let dir = format!("{dir}/{name}:1.{number}");
            let attributes = [
                ("bInterfaceNumber", &format!("{number:02x}")[..]),
                ("bInterfaceClass", &format!("{class:02x}")),
                ("bInterfaceSubClass", "00"),
                ("bInterfaceProtocol", "00"),
                ("interface", label),
            ];
            for (attribute, value) in attributes {
                write(self.sys(&dir).join(attribute), format!("{value}\n"));
            }
            link("/sys/bus/usb", self.sys(&dir).join("subsystem"));
            number += count;
            match interface {
                Interface::Acm => self.add_tty(self.next_name("ttyACM"), &dir, console),
                Interface::UsbSerial => {
                    let tty = self.next_name("ttyUSB");
                    let dir = format!("{dir}/{tty}");
                    link("/sys/bus/usb-serial", self.sys(&dir).join("subsystem"));
                    self.add_tty(tty, &dir, console);
                }
                Interface::Other(..) => {}
            }
        }
    }

    fn next_name(&self, kind: &str) -> String {
        let taken = self.ports.iter().filter(|(name, _)| name.starts_with(kind));
        format!("{kind}{}", taken.count())
    }

    fn add_tty(&mut self, name: String, device_dir: &str, console: &str) {
        let class_dir = self.sys("class/tty").join(&name);
        link(format!("/sys/{device_dir}"), class_dir.join("device"));
        let pty = if name == console {
            self.lab.path("uart")
        } else {
            self.lab.add_port(&name, &format!("{name}.wire"));
            self.lab.path(&name)
        };
        self.ports.push((name, fs::read_link(pty).unwrap()));
    }

    /// The runner, with no map and no access to the real host's devices.
    pub fn runner(&self, subcommand: &str) -> Runner {
        let mut runner = Runner::of("bwrap", "--die-with-parent")
            .args("--bind / / --dev /dev --ro-bind")
            .arg(self.lab.path("sys"))
            .arg("/sys");
        for (name, pty) in &self.ports {
            runner = runner
                .arg("--dev-bind")
                .arg(pty)
                .arg(format!("/dev/{name}"));
        }
        runner
            .arg(env!("CARGO_BIN_EXE_ztest-runner"))
            .args(subcommand)
            .env("HOME", self.lab.path(""))
            .env("TMPDIR", self.lab.path(""))
            .env("ZTEST_LOCK_DIR", self.lab.path("locks"))
    }

    pub fn run(&self, build: &Path) -> Runner {
        write(self.lab.path("calls"), "");
        let run = self.runner("run --xml test.xml --tool-dir");
        run.arg(self.lab.path("tools")).arg(build)
    }
}
