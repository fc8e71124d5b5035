//! A permission gate for the pi coding agent.
//!
//! Dependencies point one way: node → gate → judge, policy → effects → workspace, shell.

mod bytes;
pub mod effects;
pub mod gate;
pub mod judge;
pub mod node;
pub mod policy;
pub mod rules;
pub mod shell;
pub mod workspace;
