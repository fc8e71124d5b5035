//! Facts from the disk: real paths, secrets, git state and script bodies.

mod changes;
mod disk;
mod footprint;
pub mod git;
mod glob;
mod host;
mod ignored;
mod loss;
pub mod path;
mod products;
mod secrets;
mod selection;
pub mod tasks;
pub mod tokens;
mod zone;

pub use changes::{Changes, Node};
pub use disk::{Disk, Kind, Pace, Place, Text};
pub use footprint::Footprint;
pub use glob::Glob;
pub use host::Host;
pub use loss::Discard;
pub use selection::{Filter, Reach, Selection};
pub use zone::Zone;
