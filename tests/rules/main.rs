//! The rules, tested on calls in a throw-away home. No test runs a command that it rates.

mod cases;
mod specs;
mod world;
