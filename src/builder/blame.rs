//! Finds the line of the caller's code that made a mistake.
//!
//! Every function between the public API and `State::fail` is `#[track_caller]`. That doesn't reach into closures,
//! so a function that records in one, or in many helpers, starts with [`Builder::blame_caller`].

use std::panic::Location;

use super::Builder;

/// While it lives, mistakes are blamed on one call.
#[must_use]
pub(crate) struct Blame<'b> {
    builder: &'b Builder,
    outer: Option<&'static Location<'static>>,
}

impl Builder {
    /// Blames mistakes on the caller, unless a call further out has the blame already.
    #[track_caller]
    pub(crate) fn blame_caller(&self) -> Blame<'_> {
        let blamed = &mut self.state.borrow_mut().blamed;
        let outer = *blamed;
        blamed.get_or_insert(Location::caller());
        Blame { builder: self, outer }
    }
}

impl Drop for Blame<'_> {
    fn drop(&mut self) {
        self.builder.state.borrow_mut().blamed = self.outer;
    }
}
