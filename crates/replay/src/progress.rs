//! One line for each finished step, with an estimate of the time left.

use crate::report::text::duration;
use std::time::Instant;

pub struct Progress<'p> {
    pub say: &'p dyn Fn(&str),
    started: Instant,
    /// The steps since `started`.
    timed: usize,
}

impl<'p> Progress<'p> {
    pub fn new(say: &'p dyn Fn(&str)) -> Self {
        Self { say, started: Instant::now(), timed: 0 }
    }

    /// Leaves what came before, such as a first recording, out of the estimate.
    pub fn start_timing(&mut self) {
        *self = Self::new(self.say);
    }

    pub fn step(&mut self, done: usize, total: usize, outcome: &str) {
        self.timed += 1;
        let left = self.started.elapsed().as_secs_f64() / self.timed as f64 * (total - done) as f64;
        let estimate = if done < total { format!(" (about {} left)", duration(left)) } else { String::new() };
        (self.say)(&format!("[{done}/{total}] {outcome}{estimate}"));
    }
}
