//! Reads selectors from options, files, variables and commands.

use std::fs::File;
use std::io;
use std::path::Path;

use tokio::process::Command;
use ztest_core::error::Error;
use ztest_core::withheld;
use ztest_device::os::in_thread;
use ztest_plan::selectors::Selectors;
use ztest_zephyr::file::SELECTORS;

use crate::cli::SelectorArgs;

/// Returns None if no option gives selectors. Every test is then selected.
pub async fn read_selectors(args: &SelectorArgs) -> Result<Option<Selectors>, Error> {
    if !args.has_selectors() {
        return Ok(None);
    }
    let mut texts = args.select.clone();
    for path in &args.select_file {
        texts.push(from_file(path).await?);
    }
    for name in &args.select_env {
        texts.push(from_variable(name)?);
    }
    for command in &args.select_command {
        texts.push(from_command(command).await?);
    }
    Ok(Some(
        texts.iter().flat_map(|text| selectors_in(text)).collect(),
    ))
}

fn selectors_in(text: &str) -> impl Iterator<Item = &str> {
    // git quotes a path with unusual characters, and with -z it ends each path in a NUL.
    text.split(['\n', '\r', '\0'])
        .map(str::trim)
        .filter(|line| !line.starts_with('#'))
        .flat_map(words_of)
        .map(|selector| selector.trim_matches('"'))
        .filter(|selector| !selector.is_empty())
}

/// Splits a list on one line, such as `echo $(git diff --name-only)` prints.
fn words_of(line: &str) -> Vec<&str> {
    // A line of `ztest-runner list` has tabs, and a case's `[value]` may hold any text.
    let is_one_selector = line.contains('\t')
        || line.contains('[') && !line.starts_with('[')
        || Path::new(line.trim_matches('"')).exists();
    if is_one_selector {
        vec![line]
    } else {
        line.split([' ', ',', '[', ']']).collect()
    }
}

async fn from_file(path: &Path) -> Result<String, Error> {
    // If the command behind a pipe failed, nothing would be selected and the run would pass.
    if path != "-" && path.exists() && !path.is_file() {
        return Err(Error::usage(format!(
            "cannot read the selectors in {}: it is not a regular file",
            path.display()
        ))
        .with_hint("for a command's output, use --select-command"));
    }
    let text = if path == "-" {
        in_thread(|| SELECTORS.text_from(io::stdin())).await
    } else {
        File::open(path).and_then(|file| SELECTORS.text_from(file))
    };
    text.map_err(|error| {
        Error::usage(format!(
            "cannot read the selectors in {}: {error}",
            path.display()
        ))
    })
}

fn from_variable(name: &str) -> Result<String, Error> {
    let value = std::env::var_os(name).ok_or(
        Error::usage(format!("the variable `{name}` is not set")).with_hint(
            "--select-env takes a variable's name; one that is set and empty selects nothing",
        ),
    )?;
    Ok(value.to_string_lossy().into_owned())
}

async fn from_command(command: &str) -> Result<String, Error> {
    withheld::command(command);
    let run = async {
        // An unset "$VARIABLE" would otherwise succeed, and select nothing.
        if command.trim().is_empty() {
            return Err(io::Error::other("it is empty"));
        }
        let (ours, theirs) = io::pipe()?;
        // Without pipefail, `git diff … | sort` would select nothing when git fails.
        let mut child = Command::new("bash")
            .args(["-e", "-o", "pipefail", "-c", command])
            .stdout(theirs)
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start bash: {error}")))?;
        let text = in_thread(|| SELECTORS.text_from(ours)).await?;
        match child.wait().await? {
            status if status.success() => Ok(text),
            status => Err(io::Error::other(status.to_string())),
        }
    };
    run.await
        .map_err(|error| Error::usage(format!("the select command `{command}` failed: {error}")))
}
