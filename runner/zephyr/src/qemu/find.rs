//! Finds the QEMU command in a build's own rules.

use std::path::Path;

use ztest_core::error::{Error, ErrorKind};

use super::Launch;
use crate::file::{BUILD_FILE, ReadError, if_present};
use crate::image::Image;

const MAKE_RULES: &str = "zephyr/CMakeFiles/run_qemu.dir/build.make";

impl Launch {
    /// None for a build that is not for QEMU.
    pub fn read(image: &Image) -> Option<Result<Self, Error>> {
        let dir = image.build_dir.as_ref();
        let dir = std::path::absolute(dir.filter(|_| image.config.has("QEMU_TARGET"))?).ok()?;
        let missing = || {
            let text = format!(
                "{} is built for QEMU, but has no run_qemu command in build.ninja or its Makefiles",
                dir.display()
            );
            Error::new(ErrorKind::Unsupported, text).with_hint(
                "install QEMU and configure the build again, or copy build.ninja with it",
            )
        };
        let found = find_in(&dir).map_err(Error::from);
        Some(found.and_then(|launch| launch.ok_or_else(missing)))
    }
}

fn find_in(dir: &Path) -> Result<Option<Launch>, ReadError> {
    let rules = |name| if_present(BUILD_FILE.map(&dir.join(name)));
    match rules("build.ninja")?.and_then(|ninja| Launch::from_ninja(&ninja, dir)) {
        None => Ok(rules(MAKE_RULES)?.and_then(|make| Launch::from_makefile(&make, dir))),
        found => Ok(found),
    }
}
