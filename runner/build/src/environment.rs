//! The variables that a build sees. They are part of each step's key.

use std::collections::BTreeMap;

pub type Environment = BTreeMap<String, String>;

/// These describe a terminal or a login. Builds do not get them, so that a new shell finds the
/// same cache. A name that ends in `_` stands for all that begin with it.
const OF_THE_SESSION: &str = "_ ALACRITTY_ COLORTERM COLUMNS DBUS_ DESKTOP_ DISPLAY GNOME_ GPG_ \
    INVOCATION_ID JOURNAL_STREAM KITTY_ KONSOLE_ LINES LS_COLORS MAKEFLAGS MAKELEVEL MANAGERPID \
    MFLAGS OLDPWD PS1 PWD SESSION_MANAGER SHELL_SESSION_ID SHLVL SSH_ STY SYSTEMD_ TERM TERM_ TMUX \
    TMUX_ VSCODE_ VTE_ WAYLAND_ WEZTERM_ WINDOW WINDOWID WSL_INTEROP WT_ XAUTHORITY XDG_ACTIVATION_ \
    XDG_SESSION_ XDG_VTNR ZELLIJ_ ZTEST_RUNNER_ ZTEST_BUILD_ ZTEST_HELD_LOCKS";

/// These are CI's. CMake code may read them, but compilers do not get them, so that objects last
/// from one job to the next.
const OF_A_JOB: &str = "ACTIONS_ BUILD_ BUILDKITE_ CI_ GITHUB_ GITLAB_ HOSTNAME JOB_ RUNNER_";

/// A build may fetch over SSH. This one is passed on, but is no part of a key.
const SSH_AGENT: &str = "SSH_AUTH_SOCK";

fn is_listed(name: &str, list: &str) -> bool {
    let matches =
        |it: &str| name == it || it.len() > 1 && it.ends_with('_') && name.starts_with(it);
    list.split(' ').any(matches)
}

pub fn of_this_process() -> Environment {
    let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(as_text).collect()
}

pub fn for_builds() -> Environment {
    let mut variables = of_this_process();
    variables.retain(|name, _| !is_listed(name, OF_THE_SESSION) || name == SSH_AGENT);
    variables
}

pub fn for_compilers(of_build: &Environment) -> Environment {
    let mut variables = of_build.clone();
    variables.retain(|name, _| !is_listed(name, OF_A_JOB));
    variables
}

pub fn for_key(variables: &Environment) -> impl Iterator<Item = (&String, &String)> {
    variables.iter().filter(|(name, _)| *name != SSH_AGENT)
}
