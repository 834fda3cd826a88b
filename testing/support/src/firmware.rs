//! Builds test firmware with the Zephyr stand-in. Builds are kept between runs.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::repository;

fn stand_in() -> PathBuf {
    repository().join("testing/stand_in")
}

/// `target/tmp`, which outlives a test run. Every test program is in `target/PROFILE/deps`.
fn kept_dir() -> PathBuf {
    let program = std::env::current_exe().unwrap();
    program.ancestors().nth(3).unwrap().join("tmp")
}

#[derive(Clone, Hash)]
pub struct Firmware {
    name: String,
    /// File name and text; None for an example.
    source: Option<(String, String)>,
    board: String,
    definitions: Vec<String>,
}

impl Firmware {
    pub fn example(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            source: None,
            board: "native_sim".to_owned(),
            definitions: Vec::new(),
        }
    }

    /// An application whose `src/main.c` is `code`, after a line that includes ztest.
    pub fn from_code(name: &str, code: &str) -> Self {
        Self::from_file(
            name,
            "main.c",
            &format!("#include <zephyr/ztest.h>\n{code}"),
        )
    }

    pub fn from_file(name: &str, file_name: &str, text: &str) -> Self {
        Self {
            source: Some((file_name.to_owned(), text.to_owned())),
            ..Self::example(name)
        }
    }

    pub fn board(self, board: &str) -> Self {
        Self {
            board: board.to_owned(),
            ..self
        }
    }

    /// A CMake definition, such as `CONFIG_SERIAL=y`.
    pub fn define(mut self, definition: &str) -> Self {
        self.definitions.push(format!("-D{definition}"));
        self
    }

    /// The build directory, which bears the firmware's name.
    pub fn build(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        // A CMake build holds absolute paths, so a moved checkout needs new ones.
        (self, stand_in()).hash(&mut hasher);
        let home = kept_dir().join(format!("firmware/{:016x}", hasher.finish()));
        fs::create_dir_all(&home).unwrap();
        let lock = File::create(home.join("lock")).unwrap();
        lock.lock().unwrap();

        let build_dir = home.join(&self.name);
        if !build_dir.join("build.ninja").exists() {
            let mut cmake = Command::new("cmake");
            cmake
                .args(["-GNinja", &format!("-DBOARD={}", self.board)])
                .args(&self.definitions);
            succeed(
                cmake
                    .arg("-S")
                    .arg(self.application(&home))
                    .arg("-B")
                    .arg(&build_dir),
            );
        }
        succeed(Command::new("ninja").arg("-C").arg(&build_dir));
        build_dir
    }

    fn application(&self, home: &Path) -> PathBuf {
        let Some((file_name, text)) = &self.source else {
            return repository().join("examples").join(&self.name);
        };
        let app = home.join("app");
        let lists = format!(
            "cmake_minimum_required(VERSION 3.20)\nfind_package(Zephyr REQUIRED HINTS $ENV{{ZEPHYR_BASE}})\n\
             project(app)\ntarget_sources(app PRIVATE src/{file_name})\n"
        );
        fs::create_dir_all(app.join("src")).unwrap();
        fs::write(app.join("src").join(file_name), text).unwrap();
        fs::write(app.join("CMakeLists.txt"), lists).unwrap();
        fs::write(app.join("prj.conf"), "CONFIG_ZTEST=y\n").unwrap();
        app
    }
}

fn succeed(command: &mut Command) {
    let output = command.env("ZEPHYR_BASE", stand_in()).output();
    let output = output.unwrap_or_else(|error| {
        panic!("cannot run {command:?}: {error}; scripts/test installs what the tests need")
    });
    let said = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&said)
    );
}
