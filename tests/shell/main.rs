//! The bash parser, against examples and against bash and shfmt.

mod agreement;
mod hiding;
mod limits;
mod peers;
mod scripts;
mod survey;
mod tree;
