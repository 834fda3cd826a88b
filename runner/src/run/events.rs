//! Sends the engine's events to their subscriber, and to the log of `ZTEST_RUNNER_LOG`.

use std::cell::RefCell;
use std::rc::Rc;

use ztest_core::event::{Event, Subscriber};
use ztest_core::id::TestId;

#[derive(Clone)]
pub struct Events(Rc<dyn Subscriber>);

/// Sends the events of one test.
pub struct Progress<'a> {
    events: &'a Events,
    id: TestId,
    last_activity: RefCell<String>,
}

impl Events {
    pub fn to(subscriber: Rc<dyn Subscriber>) -> Self {
        Self(subscriber)
    }

    pub fn send(&self, event: Event) {
        match event {
            Event::BuildsStarted { scenarios } => tracing::debug!("queued {scenarios} builds"),
            Event::BuildStarted(id) => tracing::debug!("{id}: building"),
            Event::BuildFinished { id, .. } => tracing::debug!("{id}: its build has ended"),
            Event::RunStarted { tests } => tracing::debug!("queued {tests} tests"),
            Event::TestStarted(id) => tracing::debug!("{id}: left the queue"),
            Event::Activity(id, what) => tracing::debug!("{id}: {what}"),
            Event::TestFinished(result) => tracing::debug!("{}: finished", result.id),
            Event::Console(..) | Event::Note(..) => {}
        }
        self.0.handle(event);
    }

    pub(super) fn note(&self, text: &str) {
        self.send(Event::Note(None, text));
    }

    pub(super) fn start_test(&self, id: &TestId) -> Progress<'_> {
        self.send(Event::TestStarted(id));
        Progress {
            events: self,
            id: id.clone(),
            last_activity: RefCell::default(),
        }
    }
}

impl Progress<'_> {
    /// Says what the test is doing now, if that has changed.
    pub fn activity(&self, what: &str) {
        if *self.last_activity.borrow() != what {
            what.clone_into(&mut self.last_activity.borrow_mut());
            self.events.send(Event::Activity(&self.id, what));
        }
    }

    pub fn note(&self, text: &str) {
        self.events.send(Event::Note(Some(&self.id), text));
    }

    pub fn wants_console(&self) -> bool {
        self.events.0.wants_consoles()
    }

    pub fn console(&self, bytes: &[u8]) {
        self.events.send(Event::Console(&self.id, bytes));
    }
}
