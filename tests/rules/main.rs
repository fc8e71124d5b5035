//! The rules, tested on calls in a throw-away home. No test runs a command that it rates.

mod cases;
mod limits;
mod loss;
mod patterns;
mod properties;
mod reference;
mod secrets;
mod specs;
mod tasks;
mod world;
