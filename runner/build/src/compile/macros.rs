//! Works out which of a configuration's macros can reach an object file.
//!
//! The preprocessor can look a macro up only if it meets its name, or pastes that name together.
//! Either way, the name is a row of words from the files that were read. A macro whose name
//! cannot be spelled so has no effect, whatever its value, and whether it is defined or not.

use rustc_hash::FxHashSet;

use super::words::{Block, Macro, Source, Word, words_in};
use crate::digest::Digest;

/// The compiler's own macros, such as `__LINE__`, can give these.
const BUILT_IN: &[u8] = b"0 1 2 3 4 5 6 7 8 9 L U";

/// The words that the preprocessor may meet.
struct Words {
    all: FxHashSet<Word>,
    /// One bit for each word. It answers most questions without a look into `all`.
    bits: Vec<u64>,
}

impl Words {
    const BITS: usize = 1 << 18;

    fn add(&mut self, words: impl IntoIterator<Item = Word>) {
        for word in words {
            let bit = word.below(Self::BITS);
            self.bits[bit / 64] |= 1 << (bit % 64);
            self.all.insert(word);
        }
    }

    fn has(&self, word: Word) -> bool {
        let bit = word.below(Self::BITS);
        self.bits[bit / 64] & 1 << (bit % 64) != 0 && self.all.contains(&word)
    }

    fn can_spell(&self, name: &[u8]) -> bool {
        if name.len() >= u128::BITS as usize {
            return true;
        }
        // Bit N is set if the first N bytes can be spelled, and what follows is still to be tried.
        let mut starts = 1u128;
        while starts != 0 && starts >> name.len() == 0 {
            let (start, mut word) = (starts.trailing_zeros() as usize, Word::EMPTY);
            starts &= starts - 1;
            for (end, &byte) in name.iter().enumerate().skip(start) {
                word = word.then(byte);
                if self.has(word) {
                    starts |= 2 << end;
                }
            }
        }
        starts != 0
    }

    /// Adds the words of each macro that can be used, and leaves the others in `unused`.
    fn add_used(&mut self, unused: &mut Vec<&Macro>) {
        // Most are named in full, which is far quicker to see than that one can be pasted.
        let mut tries_pasting = false;
        loop {
            let before = unused.len();
            unused.retain(|it| {
                let is_used = self.has(it.whole) || tries_pasting && self.can_spell(&it.name);
                if is_used {
                    self.add(it.words.iter().copied());
                }
                !is_used
            });
            if unused.len() == before && tries_pasting {
                return;
            }
            tries_pasting = unused.len() == before;
        }
    }
}

/// The digest of those lines of `tables` that can have an effect on `sources`.
pub fn digest_of_used(tables: &[&Source], sources: &[&Source]) -> Digest {
    let all = tables.iter().chain(sources);
    let defined: FxHashSet<_> = all.flat_map(|source| &source.defined).collect();
    let is_active = |block: &&Block| block.needs.iter().all(|option| defined.contains(option));
    let blocks = || sources.iter().flat_map(|it| &it.blocks).filter(is_active);
    let mut words = Words {
        all: FxHashSet::default(),
        bits: vec![0; Words::BITS / 64],
    };
    words.all.reserve(blocks().map(|it| it.words.len()).sum());
    words.add(words_in(BUILT_IN));
    blocks().for_each(|block| words.add(block.words.iter().copied()));
    let mut unused: Vec<_> = blocks().flat_map(|block| &block.macros).collect();
    // Defining one of these a second time gives a warning, whether it is used or not.
    let taken: FxHashSet<_> = unused.iter().map(|it| it.whole).collect();

    let lines = || {
        tables
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.table.iter().flatten().map(move |line| (at, line)))
    };
    for (_, line) in lines() {
        match &line.definition {
            Some(it) if !taken.contains(&it.whole) => unused.push(it),
            _ => words.add(words_in(&line.text)),
        }
    }
    words.add_used(&mut unused);

    // The assembler could read a table whole.
    let is_all_used = words.has(Word::of(b"incbin"));
    let is_used = |it: &Macro| is_all_used || words.has(it.whole);
    let used = lines().filter(|(_, line)| line.definition.as_ref().is_none_or(is_used));
    Digest::of_value(&used.map(|(at, line)| (at, &line.text)).collect::<Vec<_>>())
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
