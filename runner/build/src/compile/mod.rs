//! Lets an object file serve other configurations and other applications than its own.

mod command;
mod macros;
mod words;

use std::fs::File;
use std::io::Read;
use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use self::command::Compile;
use self::command::as_directive;
use self::words::Source;
use crate::digest::Digest;
use crate::files::{Files, Input, State};
use crate::observe::is_code;
use crate::places::{Places, is_within};

/// A file with a zero among this many first bytes is binary.
const SNIFFED: u64 = 512;

/// How an object depends on the macros of its command line and of generated headers.
#[derive(Serialize, Deserialize)]
pub struct MacroUse {
    /// The generated headers that only define constants. They are not among the entry's inputs.
    pub tables: Vec<Input>,
    definitions: Digest,
    /// The digest of the macros that can have an effect.
    used: Digest,
}

/// The words of the files that compilers have read. None stands for a binary file.
#[derive(Default)]
pub struct Vocabularies(RwLock<FxHashMap<Digest, Option<Arc<Source>>>>);

impl Vocabularies {
    /// Fails if the file is no longer what the input says.
    fn of(&self, input: &Input, places: &Places) -> Result<Option<Arc<Source>>, ()> {
        let State::Content { digest, .. } = input.state else {
            return Ok(None);
        };
        if let Some(known) = self.0.read().unwrap().get(&digest) {
            return Ok(known.clone());
        }
        let (mut source, mut text) = (None, Vec::new());
        let mut file = File::open(&input.path).map_err(drop)?;
        // The compiler itself and its locale are among the inputs.
        (&file).take(SNIFFED).read_to_end(&mut text).map_err(drop)?;
        if !text.contains(&0) || is_code(&input.path) {
            file.read_to_end(&mut text).map_err(drop)?;
            let text = match places.is_in_work(&input.path) {
                true => places.without_work(&text),
                false => text.as_slice().into(),
            };
            if Digest::of(&text) != digest {
                return Err(());
            }
            source = Some(Arc::new(Source::parse(&text)));
        }
        self.0.write().unwrap().insert(digest, source.clone());
        Ok(source)
    }
}

/// A compiler's command, split into what always matters and what may not.
pub struct Unit<'a> {
    /// The words that go into the key.
    pub fixed: Vec<String>,
    /// The `-D` options, as a header.
    definitions: String,
    /// The application, if the command shortens its name in `__FILE__`.
    mapped_application: Option<&'a str>,
    files: &'a Files,
    sources: &'a Vocabularies,
    places: &'a Places,
}

impl<'a> Unit<'a> {
    pub fn new(
        words: &[String],
        application: &'a str,
        files: &'a Files,
        sources: &'a Vocabularies,
        places: &'a Places,
    ) -> Self {
        let map = format!("-fmacro-prefix-map={application}=CMAKE_SOURCE_DIR");
        let mut unit = Self {
            fixed: Vec::new(),
            definitions: String::new(),
            mapped_application: None,
            files,
            sources,
            places,
        };
        for word in words {
            let general = places.general_text(word);
            if *word == map {
                unit.mapped_application = Some(application);
                unit.fixed.push("-fmacro-prefix-map=APPLICATION".to_owned());
            } else if let Some(directive) = as_directive(&general) {
                unit.definitions += &directive;
            } else {
                unit.fixed.push(general);
            }
        }
        unit
    }

    /// The application, if its name can be in the object.
    pub fn application_of(&self, inputs: &[Input]) -> Option<String> {
        let application = self.mapped_application?;
        // The compiler takes it as a prefix of text, not as a directory.
        let is_mapped = |input: &Input| {
            input.path.starts_with(application)
                && (input.state != State::Absent || !is_within(&input.path, application))
        };
        let is_mapped = inputs.iter().any(is_mapped);
        is_mapped.then(|| self.places.general_text(application))
    }

    fn used_macros(&self, tables: &[Input], inputs: &[Input]) -> Option<Digest> {
        let read = |inputs: &[Input]| -> Option<Vec<Arc<Source>>> {
            let sources = inputs.iter().map(|it| self.sources.of(it, self.places));
            sources
                .filter_map(Result::transpose)
                .collect::<Result<_, _>>()
                .ok()
        };
        let (mut tables, mut sources) = (read(tables)?, read(inputs)?);
        tables.push(Source::parse(self.definitions.as_bytes()).into());
        // The other arguments can hold macros too, such as `-DF(x)=CONFIG_A`.
        sources.push(Source::of_unparsed(self.fixed.join(" ").as_bytes()).into());
        if tables.iter().any(|source| source.table.is_none()) {
            return None;
        }
        let [tables, sources] =
            [&tables, &sources].map(|all| all.iter().map(Arc::as_ref).collect::<Vec<_>>());
        Some(macros::digest_of_used(&tables, &sources))
    }

    /// Takes the tables out of what the compiler has just read.
    pub fn macro_use(&self, inputs: &mut Vec<Input>) -> Option<MacroUse> {
        let is_table = |input: &mut Input| {
            self.places.is_in_work(&input.path)
                && input.path.ends_with(".h")
                && matches!(self.sources.of(input, self.places), Ok(Some(it)) if it.table.is_some())
        };
        let tables: Vec<_> = inputs.extract_if(.., is_table).collect();
        Some(MacroUse {
            used: self.used_macros(&tables, inputs)?,
            definitions: Digest::of(self.definitions.as_bytes()),
            tables,
        })
    }

    /// Whether this build's macros would give the stored object. `inputs` are known to hold.
    /// `known` keeps the answers for several entries of one key, which mostly read the same files.
    pub fn accepts(
        &self,
        stored: &mut MacroUse,
        inputs: &[Input],
        known: &mut FxHashMap<Digest, Option<Digest>>,
    ) -> bool {
        let mut is_same = stored.definitions == Digest::of(self.definitions.as_bytes());
        for table in &mut stored.tables {
            self.places.make_specific(&mut table.path);
            let now = self.files.input(&table.path, self.places);
            if !matches!(now.state, State::Content { .. }) {
                return false;
            }
            is_same &= now.state == table.state;
            table.state = now.state;
        }
        is_same || {
            let read = inputs.iter().chain(&stored.tables);
            let read = read.filter(|input| matches!(input.state, State::Content { .. }));
            let paths = Digest::of_value(&read.map(|it| &it.path).collect::<Vec<_>>());
            let work_out = || self.used_macros(&stored.tables, inputs);
            *known.entry(paths).or_insert_with(work_out) == Some(stored.used)
        }
    }
}
