//! From addresses to functions, files and lines.

use std::fmt;
use std::path::{Path, PathBuf};

use object::{Object, SymbolMap, SymbolMapName};
use ztest_zephyr::file::IMAGE;
use ztest_zephyr::image::Image;
use ztest_zephyr::image::dwarf::{DebugInfo, with_debug_info};

pub struct Symbols<'a, 'file> {
    debug_info: DebugInfo<'a>,
    names: SymbolMap<SymbolMapName<'file>>,
    zephyr_base: Option<PathBuf>,
}

#[derive(Clone, PartialEq)]
pub struct Place {
    pub function: String,
    source: Option<(PathBuf, u32)>,
    /// False for Zephyr's own code and the C library's.
    pub is_application: bool,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}()", self.function)?;
        let here = std::env::current_dir().unwrap_or_default();
        self.source.iter().try_for_each(|(file, line)| {
            write!(
                f,
                " at {}:{line}",
                file.strip_prefix(&here)
                    .or(file.strip_prefix("."))
                    .unwrap_or(file)
                    .display()
            )
        })
    }
}

/// ccache makes paths relative to the build, so they may climb far up with `..`.
fn without_detours(file: &str) -> PathBuf {
    let resolved = file
        .contains("/../")
        .then(|| std::fs::canonicalize(file).ok());
    resolved.flatten().unwrap_or_else(|| file.into())
}

/// Leaves out a C++ function's parameters, and names ztest's wrapper of a case after the case.
fn plain_name(function: &str) -> &str {
    let name = function.split('(').next().unwrap_or(function);
    let case = name
        .strip_prefix('_')
        .and_then(|name| name.strip_suffix("_wrapper"));
    case.unwrap_or(name)
}

impl Symbols<'_, '_> {
    /// None for an image without readable debug information.
    pub fn with<T>(image: &Image, read: impl FnOnce(&Symbols) -> T) -> Option<T> {
        let zephyr_function = image.elf.as_ref()?.zephyr_function;
        let bytes = IMAGE.map(&image.file).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        with_debug_info(&file, |debug_info| {
            let zephyr_base = zephyr_function.and_then(|address| {
                let file = debug_info.find_location(address & !1).ok()??.file?;
                ["/subsys/", "/ztest/", "/kernel/"]
                    .iter()
                    .find_map(|dir| Some(file.rsplit_once(dir)?.0.into()))
            });
            read(&Symbols {
                debug_info,
                names: file.symbol_map(),
                zephyr_base,
            })
        })
    }

    fn is_application(&self, file: &Path) -> bool {
        let is_zephyrs = |base: &PathBuf| {
            file.strip_prefix(base)
                .is_ok_and(|inside| !inside.starts_with("tests") && !inside.starts_with("samples"))
        };
        let is_library = file.starts_with("/usr")
            || file.iter().any(|part| {
                ["newlib", "picolibc", "libgcc", "syscalls"]
                    .iter()
                    .any(|name| part == *name)
            });
        !is_library && !self.zephyr_base.as_ref().is_some_and(is_zephyrs)
    }

    /// Resolves a stack, innermost first, with inlined calls.
    /// None stands for code outside the image.
    pub fn places(&self, stack: &[Option<u64>]) -> Vec<Option<Place>> {
        // addr2line adds 1 to an address, which would overflow if a corrupt
        // register holds the maximum.
        let at = |address| (address < u64::MAX).then(|| self.at(address));
        let of_frame = |address: &Option<u64>| match address.and_then(at) {
            Some(places) if !places.is_empty() => places.into_iter().map(Some).collect(),
            _ => vec![None],
        };
        stack.iter().flat_map(of_frame).collect()
    }

    fn at(&self, address: u64) -> Vec<Place> {
        let mut places = Vec::new();
        let Ok(mut frames) = self.debug_info.find_frames(address).skip_all_loads() else {
            return places;
        };
        while let Ok(Some(frame)) = frames.next() {
            let name = frame
                .function
                .as_ref()
                .and_then(|function| function.demangle().ok());
            let symbol = self.names.before(address | 1).map(SymbolMapName::name);
            let Some(name) = name.as_deref().or(symbol) else {
                continue;
            };
            let source = frame
                .location
                .and_then(|at| Some((without_detours(at.file?), at.line?)));
            let is_application = source
                .as_ref()
                .is_some_and(|(file, _)| self.is_application(file));
            places.push(Place {
                function: plain_name(name).to_owned(),
                source,
                is_application,
            });
        }
        places
    }
}
