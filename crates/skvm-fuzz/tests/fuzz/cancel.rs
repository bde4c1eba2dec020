//! Whatever would run for ever stops when it is cancelled, and says so.

use std::time::Duration;

use skvm::{BackendChoice, Options};

use crate::runaways;

#[test]
fn runaways_stop_on_every_back_end_and_thread_count() {
    for backend in BackendChoice::available() {
        for (name, runaway) in runaways::ALL {
            println!("{name}, on {backend:?}");
            runaway.compile(&Options::new().backend(backend), |run| {
                for threads in [1, 3] {
                    runaways::cancel(run, threads, Duration::from_millis(10));
                }
            });
        }
    }
}
