//! A remote-execution server with one worker, on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

/// The worker sees nothing else of this machine, unless it is given.
const SYSTEM: [&str; 6] = ["/usr", "/bin", "/lib", "/lib32", "/lib64", "/sys"];

pub struct RemoteServer {
    process: Child,
    address: String,
    _cache: TempDir,
}

fn installed(program: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&path).map(|dir| dir.join(program));
    let found = candidates.find_map(|file| file.canonicalize().ok());
    found.unwrap_or_else(|| panic!("{program} is not on PATH; scripts/test installs it"))
}

impl RemoteServer {
    /// The worker may read and write the `shared` paths.
    pub fn start(shared: &[&Path]) -> Self {
        let cache = TempDir::with_prefix("ztest-remote-").unwrap();
        let free_port = TcpListener::bind("127.0.0.1:0").and_then(|port| port.local_addr());
        let address = free_port.unwrap().to_string();
        let mount = |option: &str, path: &Path| {
            let real = path.canonicalize().ok()?;
            Some(format!(
                "--runner-arg=--{option}={}:{}",
                real.display(),
                path.display()
            ))
        };
        let process = Command::new(installed("buildbox-casd"))
            .arg(format!("--bind={address}"))
            .arg(format!(
                "--buildbox-run={}",
                installed("buildbox-run").display()
            ))
            .args(["--jobs=1", "--cache-failures=false"])
            .args(
                SYSTEM
                    .iter()
                    .filter_map(|dir| mount("ro-bind-mount", dir.as_ref())),
            )
            .args(shared.iter().filter_map(|dir| mount("bind-mount", dir)))
            .arg(cache.path())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let server = Self {
            process,
            address,
            _cache: cache,
        };
        let started = Instant::now();
        while TcpStream::connect(&server.address).is_err() {
            assert!(
                started.elapsed().as_secs() < 60,
                "the server does not listen"
            );
            thread::sleep(Duration::from_millis(20));
        }
        server
    }

    /// Bazel's option for it.
    pub fn option(&self) -> String {
        format!("--remote_executor=grpc://{}", self.address)
    }
}

impl Drop for RemoteServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
