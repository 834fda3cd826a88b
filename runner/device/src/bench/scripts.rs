//! The hardware map's scripts.

use tokio::time::timeout;

use super::board::{Board, Script};
use super::flasher::Step;
use super::flasher::tool::Tool;

/// Runs a script. Processes that it leaves running are killed when the returned value is dropped.
/// As in twister, a script's failure is only reported.
pub async fn run(script: &Script, board: &Board) -> Result<Tool, String> {
    let name = script.path.display();
    let step = Step {
        env: vec![("ZTEST_BOARD_ID", board.id.clone().into())],
        ..Step::new(&script.path)
    };
    let finished = async {
        let mut tool = Tool::start(&step, &[])?;
        tool.finish().await.map(|()| tool)
    };
    match timeout(script.timeout, finished).await {
        Ok(finished) => finished.map_err(|failure| format!("script {}", failure.message)),
        Err(_) => Err(format!(
            "script {name} did not end in {}",
            humantime::format_duration(script.timeout)
        )),
    }
}
