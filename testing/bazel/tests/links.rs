//! Every link in the manual leads to a file, and to a heading in it.

use std::fs;

/// As GitHub makes them.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn no_link_is_dead() {
    let root = test_support::repository();
    let docs = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|file| file.unwrap().path());
    let pages = docs.filter(|path| path.extension() == Some("md".as_ref()));
    let (mut count, mut dead) = (0, Vec::new());
    for page in pages.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name))) {
        for rest in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_anchor =
                || anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.into());
            count += 1;
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                dead.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(count > 0 && dead.is_empty(), "{dead:#?}");
}
