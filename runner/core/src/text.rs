//! Text helpers for the terminal and for XML.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Decodes console bytes, without escape sequences, carriage returns or other control characters.
pub fn printable(bytes: &[u8]) -> Cow<'_, str> {
    // Remove only complete sequences.
    // In a full terminal parser, one stray ESC could hide many lines.
    static ESCAPES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bc").expect("a valid pattern"));

    let text = String::from_utf8_lossy(bytes);
    if !text.chars().any(is_unprintable) {
        return text;
    }
    let text = if text.contains('\x1b') {
        ESCAPES.replace_all(&text, "")
    } else {
        Cow::from(&*text)
    };
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.replace(is_unprintable, "\u{FFFD}").into()
}

/// Decodes a file that a person or another tool saved. A byte-order mark may say that it is UTF-16.
pub fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

fn is_unprintable(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t' || c == '\u{FFFE}' || c == '\u{FFFF}'
}

/// Cuts `text` to about `limit` bytes by replacing its middle with `[...]`.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let head = text.floor_char_boundary(limit / 4);
    let tail = text.ceil_char_boundary(text.len() - limit * 3 / 4);
    format!("{} [...] {}", &text[..head], &text[tail..]).into()
}

/// Decimal, or hexadecimal after `0x`.
pub fn parse_number(text: &str) -> Option<u64> {
    match text.to_lowercase().strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// "1 case", "2 cases".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A command line that can be pasted into a shell.
pub fn shell_line<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quoted = |word: S| {
        let word = word.as_ref();
        // shlex also quotes `=`, `,` and `@`, which makes options hard to read.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=/.,:@+".contains(c);
        if !word.is_empty() && word.chars().all(is_plain) {
            return word.to_owned();
        }
        shlex::try_quote(word).unwrap_or(word.into()).into_owned()
    };
    words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// Joins the parts that are not empty, as in JUnit's `classname`.
pub fn dotted(parts: &[&str]) -> String {
    let parts = parts.iter().copied().filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_go_and_a_stray_escape_hides_nothing() {
        let console = b"\x1b[1;31mred\x1b[0m\r\n\x1b]next\nline \xff\0";
        assert_eq!(
            printable(console),
            "red\n\u{FFFD}]next\nline \u{FFFD}\u{FFFD}"
        );
    }

    #[test]
    fn shortening_keeps_both_ends_and_whole_characters() {
        assert_eq!(
            shortened(&format!("a{}z", "é".repeat(50)), 8),
            "a [...] ééz"
        );
    }

    #[test]
    fn a_shell_line_quotes_only_what_a_shell_would_change() {
        assert_eq!(
            shell_line(["--filter=a.b", "x y", "s.*", ""]),
            "--filter=a.b 'x y' 's.*' ''"
        );
    }
}
