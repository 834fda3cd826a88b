//! Tells ztest's own lines from a test's output that reads like them.

use super::Observer;
use crate::catalog::parent_name;
use crate::judge::marker::{MarkedLine, Marker};

impl Observer {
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

    /// Whether a line that reads like a marker is only the running case's own output.
    pub(super) fn is_mere_text(&self, line: &MarkedLine) -> bool {
        // Samples reboot, nest and fault on purpose, and their patterns say whether that was right.
        if self.expect.patterns.is_some() {
            return match line.marker {
                Marker::Evidence(_) => self.expect.ignore_faults,
                marker => !matches!(
                    marker,
                    Marker::Closing { .. } | Marker::RunId(_) | Marker::CoverageDump { .. }
                ),
            };
        }
        if matches!(line.marker, Marker::Evidence(_)) {
            return false;
        }
        if self.retesting {
            return line.marker != Marker::Closing { passed: false };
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
            Marker::Banner | Marker::SummaryStart => false,
            _ => true,
        }
    }
}
