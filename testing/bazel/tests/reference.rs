//! The manual names every attribute that the macros take.

use std::fs;

fn read(relative: &str) -> String {
    fs::read_to_string(test_support::repository().join(relative)).unwrap()
}

/// The public keys of `attrs`, and the parameters that docstrings describe.
fn attributes_in(source: &str) -> impl Iterator<Item = &str> {
    let names = source.lines().filter_map(|line| {
        let key = line
            .trim()
            .strip_prefix('"')
            .and_then(|rest| rest.split_once("\": attr."));
        let parameter = line
            .strip_prefix("      ")
            .and_then(|rest| rest.split_once(": "));
        Some(key.or(parameter)?.0)
    });
    names.filter(|name| {
        name.starts_with(char::is_lowercase)
            && name.chars().all(|c| c.is_lowercase() || c == '_')
            && *name != "ctx"
    })
}

#[test]
fn every_attribute_is_in_the_manual() {
    let manual = read("docs/bazel.md");
    for file in [
        "cc_test",
        "board",
        "cmake_builder",
        "private/cmake_image",
        "private/library",
    ] {
        let source = read(&format!("bazel_overlay/{file}.bzl"));
        let names: Vec<_> = attributes_in(&source).collect();
        assert!(!names.is_empty(), "{file}");
        let missing = Vec::from_iter(
            names
                .iter()
                .filter(|name| !manual.contains(&format!("`{name}`"))),
        );
        assert!(missing.is_empty(), "{file}: {missing:?}");
    }
}

#[test]
fn every_attribute_that_ztest_passes_on_is_in_the_manual() {
    let (manual, source) = (read("docs/bazel.md"), read("bazel_overlay/cc_test.bzl"));
    let lists = source.split("_ATTRIBUTES = [").skip(1);
    let lists = lists.map(|rest| rest.split_once(']').unwrap().0);
    let names: Vec<_> = lists
        .flat_map(|list| list.split('"').skip(1).step_by(2))
        .collect();
    assert!(names.contains(&"shard_count") && names.contains(&"erase"));
    for name in names {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
