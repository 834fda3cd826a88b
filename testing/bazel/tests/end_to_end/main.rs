//! Runs each group of tests in one workspace, so that they share a Bazel server.

use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use bazel_tests::Workspace;
use libtest_mimic::{Arguments, Trial};

type Test = (&'static str, fn(&mut Workspace));

/// Lists the tests of a module. One that is left out is reported as dead code.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[crate::Test] =
            &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}

mod attributes;
mod drop_in;
mod flashing;
mod hardware;
mod main_job;
mod own_module;
mod platforms;
mod pool;
mod prebuilt;
mod rebuilds;
mod remote;
mod run_bin;
mod runner_build;
mod setup;
mod suites;
mod test_protocol;

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads = Some(1);

    let in_repository = [
        main_job::TESTS,
        rebuilds::TESTS,
        test_protocol::TESTS,
        platforms::TESTS,
        hardware::TESTS,
        run_bin::TESTS,
        runner_build::TESTS,
    ];
    let in_user_module = [
        setup::TESTS,
        attributes::TESTS,
        flashing::TESTS,
        prebuilt::TESTS,
        suites::TESTS,
        pool::TESTS,
        remote::TESTS,
    ];
    let trials = sharing(Workspace::repository, in_repository.concat())
        .chain(sharing(Workspace::user_module, in_user_module.concat()))
        .chain(sharing(Workspace::own_module, own_module::TESTS.to_vec()))
        .chain(sharing(Workspace::drop_in, drop_in::TESTS.to_vec()));
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}

/// The workspace is made for the first test that runs, and dropped with the last.
fn sharing(create: fn() -> Workspace, tests: Vec<Test>) -> impl Iterator<Item = Trial> {
    let shared = Arc::new(Mutex::new(None));
    tests.into_iter().map(move |(name, test)| {
        let shared = Arc::clone(&shared);
        Trial::test(name.trim_start_matches("end_to_end::"), move || {
            let mut slot = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let workspace = slot.get_or_insert_with(create);
            workspace.restore();
            test(workspace);
            Ok(())
        })
    })
}
