//! Reads the `build.ninja` that CMake writes.

use std::fs;
use std::io;

use rustc_hash::FxHashMap;
use ztest_core::text::shell_line;

/// One `build` statement. Its paths are absolute.
#[derive(Debug, Default)]
pub struct Edge {
    pub outputs: Vec<String>,
    /// Its own inputs come first, then those that it only has to wait for.
    pub inputs: Vec<String>,
    pub own_inputs: usize,
    /// Empty for a phony edge.
    pub command: String,
    /// A file to write before the command runs, and its text.
    pub response: Option<(String, String)>,
}

#[derive(Default)]
pub struct Graph {
    pub edges: Vec<Edge>,
    pub defaults: Vec<String>,
}

type Variables = FxHashMap<String, String>;

struct Parser<'a> {
    dir: &'a str,
    graph: Graph,
    globals: Variables,
    /// A rule's variables are expanded anew for each edge.
    rules: FxHashMap<String, Variables>,
}

fn invalid(line: &str) -> io::Error {
    io::Error::other(format!(
        "cannot understand this line of build.ninja: {line:.200}"
    ))
}

fn expand(text: &str, value_of: &dyn Fn(&str) -> String) -> String {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        result.push_str(before);
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let name_end = after.find(|c| !is_in_name(c)).unwrap_or(after.len());
        rest = if let Some((name, after)) =
            after.strip_prefix('{').and_then(|it| it.split_once('}'))
        {
            result.push_str(&value_of(name));
            after
        } else if name_end > 0 {
            result.push_str(&value_of(&after[..name_end]));
            &after[name_end..]
        } else {
            let mut chars = after.chars();
            result.extend(chars.next());
            chars.as_str()
        };
    }
    result + rest
}

/// Splits at spaces and after colons, unless they are escaped. A colon is a word of its own.
fn words_of(line: &str) -> Vec<&str> {
    let (mut words, mut start, mut is_escaped) = (Vec::new(), 0, false);
    for (at, byte) in line.bytes().enumerate() {
        if !is_escaped && matches!(byte, b' ' | b':') {
            words.extend([&line[start..at], line[at..=at].trim()]);
            start = at + 1;
        }
        is_escaped = !is_escaped && byte == b'$';
    }
    words.push(&line[start..]);
    words.retain(|word| !word.is_empty());
    words
}

/// Drops `.` and `..` by the text alone, as Ninja does.
fn normalized(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "." => {}
            "" if !parts.is_empty() => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn logical_lines(text: &str) -> Vec<String> {
    let (mut lines, mut is_continued) = (Vec::<String>::new(), false);
    for line in text.lines() {
        match lines.last_mut() {
            Some(last) if is_continued => last.push_str(line.trim_start()),
            _ if line.trim().is_empty() || line.trim_start().starts_with('#') => continue,
            _ => lines.push(line.to_owned()),
        }
        is_continued = line.bytes().rev().take_while(|&byte| byte == b'$').count() % 2 == 1;
        if is_continued {
            lines.last_mut().and_then(String::pop);
        }
    }
    lines
}

fn binding(line: &str) -> io::Result<(String, &str)> {
    let (name, value) = line.split_once('=').ok_or_else(|| invalid(line))?;
    Ok((name.trim().to_owned(), value.trim_start()))
}

impl Parser<'_> {
    fn expand(&self, text: &str) -> String {
        expand(text, &|name| {
            self.globals.get(name).cloned().unwrap_or_default()
        })
    }

    fn absolute(&self, path: &str) -> String {
        match path.starts_with('/') {
            true => normalized(path),
            false => normalized(&format!("{}/{path}", self.dir)),
        }
    }

    fn read(&mut self, file: &str) -> io::Result<()> {
        let lines = logical_lines(&fs::read_to_string(self.absolute(file))?);
        for statement in lines.chunk_by(|_, next| next.starts_with(' ')) {
            let bindings = statement[1..].iter().map(|line| binding(line));
            let bindings = bindings.collect::<io::Result<Vec<_>>>()?;
            match statement[0].split_once(' ').unwrap_or_default() {
                ("rule", name) => {
                    let own = bindings.into_iter().map(|(name, it)| (name, it.to_owned()));
                    self.rules.insert(name.trim().to_owned(), own.collect());
                }
                // These inputs are thousands, and CMake has just run.
                ("build", rest) if rest.contains(": RERUN_CMAKE") => {}
                ("build", rest) => {
                    let own = bindings
                        .into_iter()
                        .map(|(name, it)| (name, self.expand(it)));
                    let edge = self.edge(rest, &own.collect());
                    self.graph.edges.push(edge.ok_or_else(|| invalid(rest))?);
                }
                ("include" | "subninja", path) => self.read(&self.expand(path.trim()))?,
                ("default", rest) => {
                    for word in words_of(rest) {
                        self.graph.defaults.push(self.absolute(&self.expand(word)));
                    }
                }
                ("pool", _) => {}
                _ => {
                    let (name, value) = binding(&statement[0])?;
                    self.globals.insert(name, self.expand(value));
                }
            }
        }
        Ok(())
    }

    fn edge(&self, line: &str, own: &Variables) -> Option<Edge> {
        let words = words_of(line);
        let (outputs, rest) = words.split_at(words.iter().position(|word| *word == ":")?);
        let (rule, inputs) = rest[1..].split_first()?;
        let paths = |words: &[&str], ends: fn(&str) -> bool| -> Vec<String> {
            let words = words.iter().take_while(|word| !ends(word));
            let words = words.filter(|word| !word.starts_with('|'));
            words.map(|word| self.expand(word)).collect()
        };
        let absolute = |paths: Vec<String>| paths.iter().map(|it| self.absolute(it)).collect();
        let mut edge = Edge {
            outputs: absolute(paths(outputs, |_| false)),
            inputs: absolute(paths(inputs, |_| false)),
            own_inputs: paths(inputs, |word| word == "||").len(),
            ..Edge::default()
        };
        if *rule == "phony" {
            return Some(edge);
        }
        // Ninja gives a command only the paths before the first bar.
        let explicit = |words, separator: &str| {
            let paths = paths(words, |word| word.starts_with('|'));
            let quoted = paths.iter().map(|path| shell_line([normalized(path)]));
            quoted.collect::<Vec<_>>().join(separator)
        };
        let rule = self.rules.get(*rule)?;
        let plain = |name: &str| match name {
            "in" => Some(explicit(inputs, " ")),
            "in_newline" => Some(explicit(inputs, "\n")),
            "out" => Some(explicit(outputs, " ")),
            _ => own.get(name).cloned(),
        };
        let inner = |name: &str| {
            plain(name)
                .or(self.globals.get(name).cloned())
                .unwrap_or_default()
        };
        let value_of = |name: &str| plain(name).or_else(|| Some(expand(rule.get(name)?, &inner)));
        edge.command = value_of("command")?;
        edge.response = value_of("rspfile")
            .map(|file| self.absolute(&file))
            .zip(value_of("rspfile_content"));
        Some(edge)
    }
}

pub fn read(dir: &str) -> io::Result<Graph> {
    let mut parser = Parser {
        dir,
        graph: Graph::default(),
        globals: Variables::default(),
        rules: FxHashMap::default(),
    };
    parser.read("build.ninja")?;
    Ok(parser.graph)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn commands_are_ninjas() {
        let dir = tempfile::tempdir().unwrap();
        let rules =
            "flags = -a $\n    -b\nrule cc\n  command = cc $flags ${own}x $in -o $out $$HOME\n";
        let build = "# A comment\ninclude rules.ninja\n\
            build o/./a$ b.o | side: cc s/../c$:d.c e.c | hidden || waited\n  own = $flags$ 1\n\
            build all: phony o/a$ b.o\ndefault all\n";
        std::fs::write(dir.path().join("rules.ninja"), rules).unwrap();
        std::fs::write(dir.path().join("build.ninja"), build).unwrap();
        let mut ninja = Command::new("ninja");
        let theirs = ninja
            .args(["-t", "commands"])
            .current_dir(&dir)
            .output()
            .unwrap();

        let root = dir.path().to_str().unwrap();
        let graph = super::read(root).unwrap();
        let edge = &graph.edges[0];
        assert_eq!(
            shlex::split(&edge.command),
            shlex::split(str::from_utf8(&theirs.stdout).unwrap())
        );
        assert_eq!(graph.edges[1].inputs, edge.outputs[..1]);
        assert_eq!((edge.inputs.len(), edge.own_inputs), (4, 3));
        assert_eq!(graph.defaults, [format!("{root}/all")]);
    }
}
