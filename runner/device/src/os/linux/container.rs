//! Whether this process has a /var/tmp of its own.

use std::path::Path;
use std::{env, fs};

/// Why other users of this host would not see our /var/tmp, if they would not.
pub fn private_tmp_reason() -> Option<&'static str> {
    let has_marker = [
        "/.dockerenv",
        "/run/.containerenv",
        "/run/systemd/container",
    ]
    .iter()
    .any(|marker| Path::new(marker).exists());
    if has_marker
        || ["container", "KUBERNETES_SERVICE_HOST"]
            .iter()
            .any(|name| env::var_os(name).is_some())
    {
        return Some("this is a container");
    }
    let mounts = fs::read_to_string("/proc/self/mountinfo").unwrap_or_default();
    mounts
        .lines()
        .any(|mount| mount.contains("/systemd-private-") && mount.contains(" /var/tmp "))
        .then_some("this service has systemd's PrivateTmp")
}
