//! Tells ztest's own lines from test output that looks like them.

use super::ZtestHarness;
use crate::catalog::parent_name;
use crate::judge::marker::{Evidence, FaultLine, MarkedLine, Marker, RomLine};

impl ZtestHarness {
    pub(super) fn is_known_suite(&self, suite: &str) -> bool {
        self.expect
            .known
            .as_ref()
            .is_none_or(|known| known.has_suite(suite))
    }

    pub(super) fn is_known_case(&self, case: &str) -> bool {
        let (Some(known), Some(suite)) = (&self.expect.known, &self.open_suite) else {
            return true;
        };
        known.contains(suite, parent_name(case))
    }

    /// Whether a line that looks like a marker is only the running case's own output.
    pub(super) fn is_own_output(&self, line: &MarkedLine) -> bool {
        match line.marker {
            // A bootloader runs only after a reset. Without one, the case itself printed this line.
            Marker::Evidence(Evidence::Fault(FaultLine::NoBootableImage)) => {
                return self.runs.running().is_some() && self.unexplained_banners == 0;
            }
            Marker::Evidence(_) => return false,
            _ => {}
        }
        if self.runs.running().is_none() {
            return false;
        }
        match line.marker {
            Marker::Result { case, .. } if self.runs.is_open(case) => false,
            _ if self.runs.seems_quoted(line.prefix) => true,
            Marker::Start(case) | Marker::Result { case, .. } => !self.is_known_case(case),
            Marker::SuiteStart(suite) => !self.is_known_suite(suite),
            Marker::SuiteEnd { suite, .. } => {
                self.open_suite.as_ref().is_some_and(|open| open != suite)
            }
            Marker::Banner | Marker::Rom(RomLine::Reset { .. }) | Marker::SummaryStart => false,
            _ => true,
        }
    }
}
