use std::time::{Duration, Instant};

const TIME_PER_ROW: Duration = Duration::from_millis(400);

/// The least time of each of `N` contestants, in seconds. They take turns, so all meet the same noise.
pub fn best_times<const N: usize>(mut contestant: impl FnMut(usize) -> Duration) -> [f64; N] {
    let (start, mut best) = (Instant::now(), [Duration::MAX; N]);
    while start.elapsed() < TIME_PER_ROW {
        // The first of a turn's runs warms the caches.
        (0..3 * N).for_each(|run| best[run / 3] = best[run / 3].min(contestant(run / 3)));
    }
    best.map(|time| time.as_secs_f64())
}

pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
