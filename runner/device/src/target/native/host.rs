//! Whether this machine can run an image as a program.

use std::env::consts::ARCH;
use std::path::PathBuf;

use nix::unistd::{AccessFlags, access};
use object::Architecture;
use ztest_core::error::{Error, ErrorKind};
use ztest_zephyr::image::Image;

#[derive(Debug, thiserror::Error)]
pub enum HostError {
    #[error("{path} is built for {architecture:?}, and this machine is {ARCH}")]
    OtherArchitecture {
        path: PathBuf,
        architecture: Architecture,
    },
    #[error("{path} needs the loader {loader}, which this machine lacks")]
    NoLoader { path: PathBuf, loader: PathBuf },
    #[error("{0} is firmware, not a program for this machine")]
    Firmware(PathBuf),
    #[error("{0} is an object file, not a program")]
    NotLinked(PathBuf),
    #[error("{0} may not be executed")]
    NotExecutable(PathBuf),
}

impl HostError {
    fn hint(&self) -> &'static str {
        match self {
            Self::OtherArchitecture { .. } => {
                "to flash it to a board, give its build directory, or name the board with --hardware-map, --probe or --chip"
            }
            Self::NoLoader { .. } => {
                "for 32-bit programs install libc6-i386 (Debian, Ubuntu) or glibc.i686 (Fedora); or build for native_sim/native/64"
            }
            Self::Firmware { .. } => {
                "to flash it to a board, give its build directory, or name the board with --hardware-map, --probe or --chip"
            }
            Self::NotLinked { .. } => {
                "give zephyr.exe or the build directory; twister's --prep-artifacts-for-testing deletes zephyr.exe"
            }
            Self::NotExecutable { .. } => {
                "run `chmod +x` on it; archives and CI artifacts often lose that bit"
            }
        }
    }
}

impl From<HostError> for Error {
    fn from(error: HostError) -> Self {
        let kind = match error {
            HostError::NotLinked(_) | HostError::NotExecutable(_) => ErrorKind::Usage,
            _ => ErrorKind::Unsupported,
        };
        Self::new(kind, &error).with_hint(error.hint())
    }
}

fn is_this_machines(architecture: Architecture) -> bool {
    matches!(
        (ARCH, architecture),
        ("x86_64", Architecture::X86_64)
            | ("x86_64" | "x86", Architecture::I386)
            | ("aarch64", Architecture::Aarch64)
            | ("riscv64", Architecture::Riscv64)
    )
}

/// Firmware may be built for this machine's own architecture.
pub fn is_firmware(image: &Image) -> bool {
    (image.elf.as_ref())
        .is_some_and(|elf| image.config.is_bare_metal() || !is_this_machines(elf.architecture))
}

pub fn check(image: &Image) -> Result<(), HostError> {
    let path = image.file.clone();
    if let Some(elf) = &image.elf {
        if !is_this_machines(elf.architecture) {
            return Err(HostError::OtherArchitecture {
                path,
                architecture: elf.architecture,
            });
        }
        if image.config.is_bare_metal() {
            return Err(HostError::Firmware(path));
        }
        if !elf.is_executable {
            return Err(HostError::NotLinked(path));
        }
        if let Some(loader) = elf.loader.clone().filter(|loader| !loader.exists()) {
            return Err(HostError::NoLoader { path, loader });
        }
    }
    access(&path, AccessFlags::X_OK).map_err(|_| HostError::NotExecutable(path))
}
