//! twister's `--alt-config-root`, which replaces an application's scenario file with another.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use ztest_core::error::Error;

use crate::image::{absolute, find_under};

/// As twister.json records them: a relative path starts where twister ran, which is not recorded.
#[derive(Default, Deserialize)]
pub struct AltConfig {
    alt_config_root: Option<Vec<PathBuf>>,
    testsuite_root: Option<Vec<PathBuf>>,
}

impl AltConfig {
    /// The directories that twister searched for the scenario file of `application`, in its order.
    pub fn dirs_for(
        &self,
        application: &Path,
        twister_out: &Path,
        source_root: Option<&Path>,
    ) -> Result<Vec<PathBuf>, Error> {
        let alt_roots = self.alt_config_root.as_deref().unwrap_or_default();
        if alt_roots.is_empty() {
            return Ok(Vec::new());
        }
        let application = application.canonicalize().unwrap_or(absolute(application));
        let (twister_out, here) = (absolute(twister_out), PathBuf::from("."));
        let mut working_dirs = (twister_out.ancestors().skip(1))
            .chain(application.ancestors())
            .chain(source_root)
            .chain([here.as_path()]);
        let dirs_from = |working_dir: &Path| {
            let find = |path: &PathBuf| find_dir(path, working_dir, source_root);
            let mut test_roots = self.testsuite_root.iter().flatten().filter_map(find);
            let inside = test_roots.find_map(|root| application.strip_prefix(root).ok())?;
            let dirs = alt_roots.iter().map(|root| Some(find(root)?.join(inside)));
            dirs.collect::<Option<Vec<_>>>()
        };
        working_dirs.find_map(dirs_from).ok_or_else(|| {
            let names: Vec<_> = alt_roots.iter().map(|root| root.to_string_lossy()).collect();
            Error::usage(format!("twister read its scenarios with --alt-config-root {}, which was not found", names.join(", "))).with_hint("run from the directory where twister ran, or give the source tree with --source-root")
        })
    }
}

/// An absolute path is first sought under `--source-root`, as the applications are.
fn find_dir(path: &Path, working_dir: &Path, source_root: Option<&Path>) -> Option<PathBuf> {
    let moved = match source_root {
        Some(root) if path.is_absolute() => find_under(root, path),
        _ => None,
    };
    moved.unwrap_or(working_dir.join(path)).canonicalize().ok()
}
