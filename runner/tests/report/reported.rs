//! Runs `report` with all three outputs, and reads them back.

use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use test_support::runner::{Outcome, Runner};

pub fn runner(subcommand: &str) -> Runner {
    Runner::of(env!("CARGO_BIN_EXE_ztest-runner"), subcommand)
}

/// `args` are separated by spaces, and `@` in them stands for `dir`.
pub fn report(dir: &Path, args: &str) -> Outcome {
    let outcome = runner("report")
        .args("--xml test.xml --html page.html --markdown summary.md")
        .args(&args.replace('@', dir.to_str().unwrap()))
        .finish();
    let is_green = outcome.code == Some(0);
    assert_eq!(Page::of(&outcome).index["exitCode"], outcome.code.unwrap());
    assert_eq!(outcome.read("summary.md").contains('❌'), !is_green);
    outcome
}

#[track_caller]
pub fn exits(code: i32, outcome: Outcome) -> Outcome {
    assert_eq!(outcome.code, Some(code), "{}", outcome.said);
    outcome
}

pub struct Page {
    pub html: String,
    pub packs: Vec<Vec<u8>>,
    pub index: Value,
}

impl Page {
    pub fn of(outcome: &Outcome) -> Self {
        let html = outcome.read("page.html");
        let inflate = |line: &str| {
            let text = line.split(['>', '<']).nth(2).unwrap();
            let (packed, mut bytes) = (BASE64_STANDARD.decode(text).unwrap(), Vec::new());
            let mut decoder = flate2::read::DeflateDecoder::new(&packed[..]);
            decoder.read_to_end(&mut bytes).unwrap();
            bytes
        };
        let is_pack = |line: &&str| line.starts_with("<script type=\"text/plain\"");
        let packs = html.lines().filter(is_pack).map(inflate).collect();
        let slice = html.split("data-index=\"").nth(1).unwrap();
        let slice = serde_json::from_str(slice.split('"').next().unwrap()).unwrap();
        let index = Value::Null;
        let mut page = Self { html, packs, index };
        page.index = page.json(&slice);
        page
    }

    pub fn text(&self, slice: &Value) -> String {
        let [pack, start, length]: [usize; 3] = serde_json::from_value(slice.clone()).unwrap();
        String::from_utf8_lossy(&self.packs[pack][start..start + length]).into_owned()
    }

    fn json(&self, slice: &Value) -> Value {
        serde_json::from_str(&self.text(slice)).unwrap()
    }

    pub fn everything(&self) -> String {
        self.html.clone() + &String::from_utf8_lossy(&self.packs.concat())
    }

    /// Each written `name=outcome`.
    pub fn targets(&self) -> String {
        let targets = self.index["targets"].as_array().unwrap().iter();
        let targets = targets.map(|it| format!("{}={}", it["name"], it["outcome"]));
        Vec::from_iter(targets).join(", ").replace('"', "")
    }

    /// Each written `shard.run.attempt=outcome`.
    pub fn results(&self, target: usize) -> String {
        let results = self.index["targets"][target]["results"].as_array().unwrap();
        let results = results.iter().map(|it| {
            let [shard, run, attempt] = ["shard", "run", "attempt"].map(|level| &it[level]);
            format!("{shard}.{run}.{attempt}={}", it["outcome"])
        });
        Vec::from_iter(results).join(", ").replace('"', "")
    }

    pub fn details(&self, target: usize, result: usize) -> Value {
        self.json(&self.index["targets"][target]["results"][result]["details"])
    }

    pub fn console(&self, target: usize, result: usize) -> Value {
        let details = self.details(target, result);
        details["files"][details["console"].as_u64().unwrap() as usize].clone()
    }
}
