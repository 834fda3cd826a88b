//! twister's quarantine lists.

use std::path::PathBuf;

use fancy_regex::Regex;
use serde::Deserialize;
use serde_saphyr::Spanned;
use ztest_zephyr::platform::split_qualifiers;
use ztest_zephyr::yaml::{self, YamlError};

use super::Test;
use ztest_plan::candidate::Venue;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default = "all")]
    scenarios: Option<Vec<String>>,
    #[serde(default = "all")]
    platforms: Option<Vec<String>>,
    #[serde(default = "all")]
    architectures: Option<Vec<String>>,
    #[serde(default = "all")]
    simulations: Option<Vec<String>>,
    comment: Option<String>,
}

fn all() -> Option<Vec<String>> {
    Some(vec!["all".to_owned()])
}

struct Entry {
    /// For scenario, platform, architecture and simulation; an empty list matches anything.
    patterns: [Vec<Regex>; 4],
    comment: String,
}

#[derive(Default)]
pub struct Quarantine {
    entries: Vec<Entry>,
}

impl Entry {
    fn check(written: Written) -> Result<Self, String> {
        let compile = |list: Option<Vec<String>>| {
            let mut list = list.filter(|list| !list.is_empty()).ok_or(
                "this entry has an empty list; leave its key out to mean all, or remove the entry",
            )?;
            if list.iter().any(|text| text == "all") {
                list.clear();
            }
            list.iter()
                .map(|text| {
                    Regex::new(&format!("^(?:{text})$"))
                        .map_err(|error| format!("`{text}` is not a regular expression: {error}"))
                })
                .collect::<Result<Vec<_>, _>>()
        };
        let patterns = [
            compile(written.scenarios)?,
            compile(written.platforms)?,
            compile(written.architectures)?,
            compile(written.simulations)?,
        ];
        if patterns.iter().all(Vec::is_empty) {
            return Err("this entry would quarantine every test; give scenarios, platforms, architectures or simulations".to_owned());
        }
        Ok(Self {
            patterns,
            comment: written
                .comment
                .map_or("no reason given".to_owned(), |comment| {
                    comment.trim().replace('\n', " ")
                }),
        })
    }
}

impl Quarantine {
    pub fn read(paths: &[PathBuf]) -> Result<Self, YamlError> {
        let mut entries = Vec::new();
        for path in paths {
            for Spanned {
                value, referenced, ..
            } in yaml::read::<Option<Vec<_>>>(path)?.unwrap_or_default()
            {
                entries.push(Entry::check(value).map_err(|cause| YamlError::Invalid {
                    path: path.clone(),
                    line: referenced.line(),
                    cause,
                })?);
            }
        }
        Ok(Self { entries })
    }

    /// The comment of the first entry that matches the test.
    pub fn reason_for(&self, test: &Test) -> Option<&str> {
        let image = &test.image;
        let simulation = match test.venue {
            // What a failed build would have run on is not known.
            _ if image.build_status.is_some() => "",
            Venue::Host => "native",
            Venue::Qemu => "qemu",
            Venue::Board | Venue::Bazel | Venue::Nowhere => "na",
        };
        // twister matches the whole platform, but people often leave out its qualifiers.
        let platforms = [image.board(), split_qualifiers(image.board()).0];
        let names: [&[&str]; 4] = [
            &[test.id.name()],
            &platforms,
            &[image.config.get("ARCH").unwrap_or("")],
            &[simulation],
        ];
        let fits = |(patterns, names): (&Vec<Regex>, &[&str])| {
            patterns.is_empty()
                || patterns.iter().any(|pattern| {
                    names
                        .iter()
                        .any(|name| pattern.is_match(name).unwrap_or(false))
                })
        };
        self.entries
            .iter()
            .find(|entry| entry.patterns.iter().zip(names).all(fits))
            .map(|entry| entry.comment.as_str())
    }
}
