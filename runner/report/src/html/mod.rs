//! The report as one page that needs nothing else.

mod copies;
mod data;
mod embed;
mod packs;
mod schema;

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::escape::escape;
use regex::Regex;
use sha2::{Digest, Sha256};
use ztest_core::record::Record;

pub use self::copies::{Copies, copy_files, directory_for, holds_copies};
use self::data::Files;
use self::packs::Packs;
use super::markdown;
use super::model::Report;

macro_rules! joined {
    ($ending:literal: $($name:literal),*) => { concat!($(include_str!(concat!("../page/", $name, $ending))),*) };
}

const STYLE: &str = joined!(".css": "base", "across", "results");

/// Each module must come after those that it imports.
const MODULES: &str = joined!(".js":
    "dom",
    "format",
    "store",
    "outcomes",
    "route",
    "ansi",
    "viewer",
    "files",
    "cases",
    "selectors",
    "result",
    "targets",
    "grid",
    "insights",
    "timeline",
    "plan",
    "header",
    "keys",
    "main"
);

/// A page cannot import from itself, so the modules become one.
fn script() -> String {
    let imports = Regex::new(r"(?ms)^import .*?;\n").expect("a valid pattern");
    // A browser normalises line endings before it checks the script's hash.
    let modules = MODULES.replace("\r\n", "\n");
    imports.replace_all(&modules, "").into_owned()
}

/// `merged` is the report as one record.
pub fn write(
    report: &Report,
    merged: &Record,
    copies: Copies,
    to: &mut impl Write,
) -> io::Result<()> {
    let mut packs = Packs::default();
    let cases = data::pack_cases(report, &mut packs)?;
    let embeddings = embed::embed(report, &mut packs)?;
    let files = Files { embeddings, copies };
    let [pack, start, length] =
        data::pack_index(report, merged.exit_code(), cases, &files, &mut packs)?;
    let script = script();
    write!(
        to,
        include_str!("../page/head.html"),
        script_hash = BASE64_STANDARD.encode(Sha256::digest(&script)),
        style = STYLE,
        index = format_args!("[{pack},{start},{length}]"),
        summary = escape(markdown::summary(report, merged)),
    )?;
    packs.write(to)?;
    writeln!(
        to,
        "<script type=\"module\">{script}</script>\n</body>\n</html>"
    )
}
