//! Tests of the real `ztest-runner` on the virtual bench. Those of `any_board` also run on a physical one.

mod any_board;
mod bench_command;
mod consoles;
mod faults;
mod flash_faults;
mod locks;
mod pools;
mod scripts;
mod selection;
mod shell;
mod signals;
mod stale_output;
mod strangers;
mod stress;
