//! Reads a C file for the words in it, without preprocessing it.

use rustc_hash::FxHashSet;

/// The hash of an identifier or a number. A collision only makes a macro count as used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word(u64);

impl Word {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn of(text: &[u8]) -> Self {
        text.iter().fold(Self::EMPTY, |word, &byte| word.then(byte))
    }

    pub fn below(self, limit: usize) -> usize {
        (self.0 >> 32) as usize % limit
    }

    /// This is FNV-1a, which can be extended a byte at a time.
    pub fn then(self, byte: u8) -> Self {
        Self((self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
    }
}

/// Lines that the compiler skips unless certain Kconfig options are defined.
#[derive(Default)]
pub struct Block {
    pub needs: Vec<Word>,
    pub words: FxHashSet<Word>,
    /// The macros that take arguments or name a Kconfig option. Their words count only where they can be used.
    pub macros: Vec<Macro>,
}

pub struct Macro {
    pub name: Vec<u8>,
    /// The name as one word.
    pub whole: Word,
    pub words: Vec<Word>,
}

impl Macro {
    fn new(name: &[u8], words: impl Iterator<Item = Word>) -> Self {
        Self {
            name: name.to_owned(),
            whole: Word::of(name),
            words: words.collect(),
        }
    }
}

/// A preprocessor directive, without its comments.
pub struct Directive {
    pub text: Vec<u8>,
    /// The macro that it defines. Its words include its own name.
    pub definition: Option<Macro>,
}

#[derive(Default)]
pub struct Source {
    pub blocks: Vec<Block>,
    /// The Kconfig options that it may define.
    pub defined: Vec<Word>,
    /// Set if it only defines constants, as `autoconf.h` does.
    pub table: Option<Vec<Directive>>,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn split_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_in_word(byte))
        .filter(|word| !word.is_empty())
}

pub fn words_in(text: &[u8]) -> impl Iterator<Item = Word> {
    split_words(text).map(Word::of)
}

/// Joins continued lines and drops comments. None if it has a raw string, which may hold anything.
fn without_comments(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut joined = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        joined.extend_from_slice(line.trim_ascii_end().strip_suffix(b"\\").unwrap_or(line));
    }
    let (mut code, mut rest) = (Vec::with_capacity(joined.len()), &joined[..]);
    while let Some(at) = memchr::memchr3(b'/', b'"', b'\'', rest) {
        code.extend_from_slice(rest.split_off(..at)?);
        let line_end = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        match rest {
            [b'/', b'*', inner @ ..] => {
                rest = &inner[memchr::memmem::find(inner, b"*/")? + 2..];
                code.push(b' ');
            }
            [b'/', b'/', ..] => rest = &rest[line_end..],
            [b'/', ..] => code.push(*rest.split_off_first()?),
            _ => {
                let prefix = code.rsplit(|&byte| !is_in_word(byte)).next()?;
                if matches!(prefix, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
                    return None;
                }
                // In C++, a number may be written as 1'000.
                let is_separator = prefix.first().is_some_and(u8::is_ascii_digit);
                let mut end = 1;
                while !is_separator && end < line_end && rest[end] != rest[0] {
                    end += if rest[end] == b'\\' { 2 } else { 1 };
                }
                let length = if is_separator {
                    1
                } else {
                    line_end.min(end + 1)
                };
                code.extend_from_slice(rest.split_off(..length)?);
            }
        }
    }
    code.extend_from_slice(rest);
    Some(code)
}

/// The options without which a condition is false: those in `defined(A) && B && ...`.
fn options_needed_by(condition: &[u8]) -> Vec<Word> {
    let is_plain = |term: &[u8]| {
        let count = |wanted| term.iter().filter(|&&byte| byte == wanted).count();
        count(b'(') == count(b')') && !term.iter().any(|byte| b"|?,".contains(byte))
    };
    let terms: Vec<_> = condition.split(|&byte| byte == b'&').collect();
    // Two terms are joined by `&&` if an empty one lies between them.
    let is_conjunction = terms.iter().skip(1).step_by(2).all(|it| it.is_empty());
    if !is_conjunction || !terms.iter().all(|term| is_plain(term)) {
        return Vec::new();
    }
    let option_of = |term: &[u8]| {
        let has_operator = |&byte: &u8| !is_in_word(byte) && !b"() \t\r".contains(&byte);
        match split_words(term).collect::<Vec<_>>()[..] {
            _ if term.iter().any(has_operator) => None,
            [b"defined", name] | [name] if name.starts_with(b"CONFIG_") => Some(Word::of(name)),
            _ => None,
        }
    };
    terms.into_iter().filter_map(option_of).collect()
}

/// Splits a line such as `# define A 1` into `define` and ` A 1`.
fn directive_of(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = line.strip_prefix(b"#")?.trim_ascii_start();
    let end = rest.iter().position(|&byte| !is_in_word(byte));
    Some(rest.split_at(end.unwrap_or(rest.len())))
}

impl Block {
    /// `text` is what follows `#define`.
    fn add_macro(&mut self, text: &[u8]) {
        let end = text.iter().position(|&byte| !is_in_word(byte));
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        let end = memchr::memchr(b')', rest).filter(|_| rest.starts_with(b"("));
        let (parameters, body) = rest.split_at(end.unwrap_or(0));
        // A parameter is always replaced, so its name is never pasted. In a string, it is plain text.
        let has_string = body.contains(&b'"');
        let parameters: Vec<_> = words_in(parameters).filter(|_| !has_string).collect();
        let words = words_in(body).filter(|word| !parameters.contains(word));
        if end.is_some() || split_words(body).any(|word| word.starts_with(b"CONFIG_")) {
            self.macros.push(Macro::new(name, words));
        } else {
            self.words.extend(words.chain([Word::of(name)]));
        }
    }
}

impl Source {
    pub fn parse(bytes: &[u8]) -> Self {
        let Some(code) = without_comments(bytes) else {
            return Self::of_unparsed(bytes);
        };
        let mut source = Self {
            blocks: vec![Block::default()],
            defined: Vec::new(),
            table: Some(Vec::new()),
        };
        // For each `#if` that is open, the block around it.
        let (mut current, mut outer) = (0, Vec::new());
        let lines = code.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        for line in lines.filter(|line| !line.is_empty()) {
            let (keyword, rest) = directive_of(line).unwrap_or_default();
            if keyword.starts_with(b"el") || keyword == b"endif" {
                current = outer.pop().unwrap_or(0);
            }
            match keyword {
                b"define" => source.blocks[current].add_macro(rest.trim_ascii_start()),
                _ => source.blocks[current].words.extend(words_in(line)),
            }
            if keyword.starts_with(b"if") || keyword.starts_with(b"el") {
                outer.push(current);
            }
            if let b"if" | b"ifdef" | b"elif" = keyword {
                let mut needs = options_needed_by(rest);
                if !needs.is_empty() {
                    needs.extend(&source.blocks[current].needs);
                    current = source.blocks.len();
                    source.blocks.push(Block {
                        needs,
                        ..Block::default()
                    });
                }
            }
            source.note_directive(line, keyword, rest.trim_ascii_start());
        }
        source
    }

    fn note_directive(&mut self, line: &[u8], keyword: &[u8], rest: &[u8]) {
        let name = split_words(rest).next().filter(|_| keyword == b"define");
        if let Some(name) = name.filter(|name| name.starts_with(b"CONFIG_")) {
            self.defined.push(Word::of(name));
        }
        let has_arguments = name.is_some_and(|name| rest.get(name.len()) == Some(&b'('));
        let is_of_a_table = matches!(keyword, b"define" | b"ifndef" | b"endif" | b"include");
        match &mut self.table {
            Some(table) if is_of_a_table && !has_arguments => table.push(Directive {
                text: line.to_owned(),
                definition: name.map(|name| Macro::new(name, words_in(line))),
            }),
            table => *table = None,
        }
    }

    /// Takes every word as used, and as defined.
    pub fn of_unparsed(bytes: &[u8]) -> Self {
        let words: FxHashSet<_> = words_in(bytes).collect();
        Self {
            defined: words.iter().copied().collect(),
            blocks: vec![Block {
                words,
                ..Block::default()
            }],
            table: None,
        }
    }
}
