//! Works out which of a configuration's macros can reach an object file.
//!
//! The preprocessor can look a macro up only if it meets its name, or pastes that name together.
//! Either way, the name is a row of words from the files that were read. A macro whose name
//! cannot be spelled so has no effect, whatever its value, and whether it is defined or not.

use rustc_hash::FxHashSet;

use super::words::{Directive, Macro, Source, Word, words_in};
use crate::digest::Digest;

/// The compiler's own macros, such as `__LINE__`, can give these.
const BUILT_IN: &[u8] = b"0 1 2 3 4 5 6 7 8 9 L U";

fn can_be_spelled(name: &[u8], words: &FxHashSet<Word>) -> bool {
    let mut is_reached = vec![false; name.len() + 1];
    is_reached[0] = true;
    for start in 0..name.len() {
        if is_reached[start] {
            let mut word = Word::EMPTY;
            for (end, &byte) in name.iter().enumerate().skip(start) {
                word = word.then(byte);
                is_reached[end + 1] |= words.contains(&word);
            }
        }
    }
    is_reached[name.len()]
}

/// The digest of those lines of `tables` that can have an effect on `sources`.
pub fn digest_of_used(tables: &[&Source], sources: &[&Source]) -> Digest {
    let all = tables.iter().chain(sources);
    let defined: FxHashSet<_> = all.flat_map(|source| &source.defined).collect();
    let mut words: FxHashSet<_> = words_in(BUILT_IN).collect();
    let mut unused: Vec<&Macro> = Vec::new();
    for block in sources.iter().flat_map(|source| &source.blocks) {
        if block.needs.iter().all(|option| defined.contains(option)) {
            words.extend(&block.words);
            unused.extend(&block.macros);
        }
    }
    // Defining one of these a second time gives a warning, whether it is used or not.
    let taken: FxHashSet<_> = unused.iter().map(|it| &it.name[..]).collect();
    let numbered = tables.iter().enumerate();
    let lines = numbered.flat_map(|(at, it)| it.table.iter().flatten().map(move |line| (at, line)));
    let mut lines: Vec<(bool, (usize, &Directive))> = lines.map(|line| (false, line)).collect();
    // A macro's value may name further ones.
    loop {
        let known = words.len();
        let used: Vec<_> = unused
            .extract_if(.., |it| can_be_spelled(&it.name, &words))
            .collect();
        words.extend(used.iter().flat_map(|it| &it.words));
        // The assembler could read a table whole.
        let is_all_used = words.contains(&Word::of(b"incbin"));
        for (is_used, (_, line)) in lines.iter_mut().filter(|(is_used, _)| !is_used) {
            let name = line.name.as_deref();
            *is_used = is_all_used
                || name.is_none_or(|name| taken.contains(name) || can_be_spelled(name, &words));
            if *is_used {
                words.extend(words_in(&line.text));
            }
        }
        if words.len() == known {
            break;
        }
    }
    let used = lines.iter().filter(|(is_used, _)| *is_used);
    let used: Vec<_> = used.map(|(_, (at, line))| (at, &line.text)).collect();
    Digest::of_value(&used)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `code` may compile differently once `added` is defined.
    fn is_affected(code: &str, added: &str) -> bool {
        let code = Source::parse(code.as_bytes());
        let digest = |table: String| digest_of_used(&[&Source::parse(table.as_bytes())], &[&code]);
        let common = "#define CONFIG_ON 1\n#define CONFIG_ALIAS CONFIG_TARGET\n";
        digest(common.to_owned()) != digest(format!("{common}#define {added} 1\n"))
    }

    #[test]
    fn an_option_counts_however_its_name_comes_about() {
        for (code, option) in [
            ("int a = IS_ENABLED(CONFIG_A);", "CONFIG_A"),
            ("#define ON(x) CONFIG_##x##_ON\nON(UART)", "CONFIG_UART_ON"),
            ("CAT(CON, FIG_B, __LINE__)", "CONFIG_B17"),
            (
                "#define IN CONFIG_A\n#define OUT(x) I##x\nOUT(N)",
                "CONFIG_A",
            ),
            (
                "#define P(x) CONFIG_##x\n#define Q(A, y) P(A) P(B)\nQ(1, 2)",
                "CONFIG_B",
            ),
            ("#define TWICE CONFIG_ON", "TWICE"),
            ("int a = CONFIG_ALIAS;", "CONFIG_TARGET"),
            ("int a = CONF\\\nIG_A;", "CONFIG_A"),
            ("char *a = \"/*\"; CONFIG_A; /* */", "CONFIG_A"),
            ("char a = '\"', *b = \"/*\"; CONFIG_A; /* */", "CONFIG_A"),
            ("f(1'0, \"'/*\"); CONFIG_A; /* */", "CONFIG_A"),
            ("R\"(\n/*\n)\"; CONFIG_A; /* */", "CONFIG_A"),
            ("asm(\".incbin \\\"autoconf.h\\\"\");", "CONFIG_A"),
        ] {
            assert!(is_affected(code, option), "{code}");
        }
    }

    #[test]
    fn an_option_counts_in_each_branch_that_may_be_taken() {
        for before in [
            "#ifdef CONFIG_ON",
            "#ifndef CONFIG_OFF",
            "#if !defined(CONFIG_OFF)",
            "#if CONFIG_OFF == 0",
            "#if defined(CONFIG_OFF) || B",
            "#if !(B && CONFIG_OFF && C)",
            "#if CONFIG_OFF && B ? 0 : 1",
            "#ifdef CONFIG_OFF\n#else",
            "#ifdef CONFIG_OFF\n#if B\n#endif\n#elif C",
            "#ifdef CONFIG_OFF\n#endif",
            "#define CONFIG_OFF\n#ifdef CONFIG_OFF",
        ] {
            assert!(
                is_affected(&format!("{before}\nCONFIG_A"), "CONFIG_A"),
                "{before}"
            );
        }
    }

    #[test]
    fn an_option_that_the_compiler_cannot_meet_does_not_count() {
        for code in [
            "int a = CONFIG_AB + CONFIG_ON;",
            "#define NEVER_USED CONFIG_A",
            "#define P(A) CONFIG_##A\nP(B)",
            "/* CONFIG_A */ // CONFIG_A",
            "#ifdef CONFIG_OFF\nCONFIG_A\n#endif",
            "#if B && defined(CONFIG_OFF)\n#if C\n#else\nCONFIG_A\n#endif\n#endif",
        ] {
            assert!(!is_affected(code, "CONFIG_A"), "{code}");
        }
    }
}
