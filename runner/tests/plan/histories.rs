//! Random histories of passes, failures, skips, renames, retries, reruns, shards and lost files.
//!
//! The firmware keeps its own log of what each case did, so the truth does not come from the runner.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use test_support::firmware::Firmware;

use crate::project::Project;

/// `known` is an image whose cases the runner can read. `hidden` is behind a script.
const CASES: [&str; 4] = ["known_a", "known_b", "hidden_a", "hidden_b"];

/// Each time a case runs, it does what the next letter of its fate says, and passes after the last.
fn firmware(suite: &str, second_case: &str) -> Firmware {
    let code = format!(
        r#"#include <stdio.h>
        #include <stdlib.h>
        static FILE *open_file(const char *name, const char *ending, const char *mode) {{
            char path[4096];
            snprintf(path, sizeof path, "%s/%s.%s", getenv("FATES"), name, ending);
            return fopen(path, mode);
        }}
        static void meet_fate(const char *name) {{
            char letters[16] = "";
            FILE *fate = open_file(name, "fate", "r"), *log = open_file(name, "log", "a");
            size_t count = fate ? fread(letters, 1, sizeof letters, fate) : 0, turn = ftell(log);
            char letter = turn < count ? letters[turn] : 'P';
            fputc(letter, log);
            fclose(log);
            if (letter == 'S') ztest_test_skip();
            if (letter == 'C') abort();
            zassert_true(letter == 'P');
        }}
        ZTEST_SUITE({suite}, NULL, NULL, NULL, NULL, NULL);
        ZTEST({suite}, test_a) {{ meet_fate("{suite}_a"); }}
        ZTEST({suite}, test_{second_case}) {{ meet_fate("{suite}_{second_case}"); }}"#
    );
    Firmware::from_code(suite, &code)
}

#[derive(Debug)]
struct History {
    fates: Vec<String>,
    shards: usize,
    retries: usize,
    reruns: Vec<Rerun>,
    loss: Option<Loss>,
}

#[derive(Debug)]
struct Rerun {
    /// Before it, `test_b` becomes `test_renamed`.
    is_after_rename: bool,
    filter: &'static str,
    /// Its command line repeats the first run's `--shard`.
    names_shard: bool,
    retries: usize,
}

#[derive(Clone, Debug)]
enum Loss {
    Deleted,
    CutShort,
}

fn any_history() -> impl Strategy<Value = History> {
    let letter = prop_oneof![5 => Just('P'), 3 => Just('F'), 2 => Just('S'), 1 => Just('C')];
    let fate = vec(letter, 0..4).prop_map(String::from_iter);
    let filter = prop_oneof![
        3 => Just(""),
        1 => Just("--filter *.test_a"),
        1 => Just("--filter known.*"),
    ];
    let rerun = (prop::bool::weighted(0.2), filter, any::<bool>(), 0..2usize);
    let rerun = rerun.prop_map(|(is_after_rename, filter, names_shard, retries)| Rerun {
        is_after_rename,
        filter,
        names_shard,
        retries,
    });
    let loss = prop::option::weighted(0.2, prop_oneof![Just(Loss::Deleted), Just(Loss::CutShort)]);
    let parts = (
        vec(fate, CASES.len()),
        1..4usize,
        0..3usize,
        vec(rerun, 0..4),
        loss,
    );
    parts.prop_map(|(fates, shards, retries, reruns, loss)| History {
        fates,
        shards,
        retries,
        reruns,
        loss,
    })
}

impl History {
    /// Returns the last exit code of each shard, and the report's.
    fn play(&self, project: &Project) -> (Vec<i32>, i32) {
        let build = |second_case| {
            project.add("known", firmware("known", second_case));
            project.add("wrapped", firmware("hidden", second_case));
        };
        let code_of = |line: String| {
            let runner = project.command(&line).env("FATES", project.path(""));
            runner.finish().code.unwrap()
        };
        build("b");
        let script = r#"exec "$FATES/wrapped/zephyr/zephyr.exe" "$@""#;
        project.shell(&format!(
            "printf '#!/bin/sh\\n%s\\n' '{script}' >hidden; chmod +x hidden"
        ));
        for (case, fate) in CASES.iter().zip(&self.fates) {
            project.write(&format!("{case}.fate"), fate);
        }

        let (count, retries) = (self.shards, self.retries);
        let mut codes = Vec::from_iter((1..=count).map(|shard| {
            code_of(format!(
                "run known hidden --shard {shard}/{count} --retries {retries} --out out/{shard}"
            ))
        }));
        for Rerun {
            is_after_rename,
            filter,
            names_shard,
            retries,
        } in &self.reruns
        {
            if *is_after_rename {
                build("renamed");
            }
            codes = Vec::from_iter((1..=count).map(|shard| {
                let own = names_shard.then(|| format!("--shard {shard}/{count}")).unwrap_or_default();
                code_of(format!(
                    "run --rerun-failed out/{shard} --out out/{shard} --retries {retries} {filter} {own}"
                ))
            }));
        }
        match self.loss {
            Some(Loss::Deleted) => fs::remove_dir_all(project.path("out/1")).unwrap(),
            Some(Loss::CutShort) => project.shell("truncate --size 100 out/1/record.json"),
            None => {}
        }
        (codes, code_of("report out".to_owned()))
    }
}

/// The case ran, and if it ever failed, it passed afterwards.
fn is_settled(log: &str) -> bool {
    !log.is_empty()
        && log
            .rfind(['F', 'C'])
            .is_none_or(|failure| log[failure..].contains('P'))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(13),
        max_shrink_iters: 200,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn green_means_that_every_case_ran_and_no_failure_stands(history in any_history()) {
        let project = Project::empty();
        let (shard_codes, report_code) = history.play(&project);
        let log_of = |case| fs::read_to_string(project.path(format!("{case}.log"))).unwrap_or_default();
        let logs = CASES.map(log_of);
        let is_earned = logs.iter().all(|log| is_settled(log));
        let are_shards_green = shard_codes.iter().all(|code| *code == 0);

        prop_assert!(is_earned || !are_shards_green, "every shard passed after {logs:?}");
        prop_assert!(is_earned || report_code != 0, "the report passed after {logs:?}");
        prop_assert!(history.loss.is_none() || report_code != 0, "the report missed a lost file");

        // An earned green is also given, unless a filter or a rename has left something unproved.
        let is_plain = history.reruns.iter().all(|rerun| rerun.filter.is_empty() && !rerun.is_after_rename);
        if is_plain && logs.iter().all(|log| log.ends_with('P') && !log.contains(['S', 'C'])) {
            prop_assert!(are_shards_green, "{shard_codes:?} after {logs:?}");
            prop_assert!(history.loss.is_some() || report_code == 0, "{report_code} after {logs:?}");
        }
    }
}
