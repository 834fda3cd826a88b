//! Recognises a run of GCC or Clang that makes one object file.

/// With these, the output holds every macro, used or not.
const SHOWS_MACROS: [&str; 6] = [
    "-g3",
    "-ggdb3",
    "-dM",
    "-dD",
    "-save-temps",
    "-fdebug-macro",
];

pub struct Compile {
    /// The program and its arguments.
    pub words: Vec<String>,
}

impl Compile {
    /// `command` is a line for the shell. Its dependency file is dropped, since we watch it instead.
    pub fn parse(command: &str) -> Option<Self> {
        let command = match command.split_once(' ')? {
            (launcher, rest) if launcher.rsplit('/').next() == Some("ccache") => rest.trim_start(),
            _ => command,
        };
        let program = command.split(' ').next()?.rsplit('/').next()?;
        let compilers = ["gcc", "g++", "cc", "c++", "clang", "clang++"];
        if !program.split('-').any(|part| compilers.contains(&part)) || command.contains(['$', '`'])
        {
            return None;
        }
        let mut given = shlex::split(command)?.into_iter();
        let mut words = Vec::new();
        while let Some(word) = given.next() {
            match word.as_str() {
                "-MD" | "-MMD" => {}
                "-MT" | "-MF" => drop(given.next()),
                _ if word.starts_with(['&', '|', ';', '<', '>']) || word.ends_with(';') => {
                    return None;
                }
                _ if word.ends_with("-header") || word == "-E" || word == "-D" => return None,
                _ if SHOWS_MACROS.iter().any(|flag| word.starts_with(flag)) => return None,
                _ => words.push(word),
            }
        }
        let has = |flag: &str| words.iter().any(|word| word == flag);
        (has("-c") && has("-o")).then_some(Self { words })
    }
}

/// The directive that a `-D` or `-U` stands for.
pub fn as_directive(word: &str) -> Option<String> {
    if let Some(name) = word.strip_prefix("-U") {
        // A table cannot hold `#undef`, so this made-up `#include` stands for it. Such a line
        // always counts, and it names the macro.
        return Some(format!("#include undef {name}\n"));
    }
    let definition = word.strip_prefix("-D")?;
    let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
    let is_plain = !name.contains('(') && !value.contains(['\n', '\\']) && !value.contains("/*");
    is_plain.then(|| format!("#define {name} {value}\n"))
}
