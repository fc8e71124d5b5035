//! The folders that the shell may be in. There can be several, since `cd` can fail.

use std::rc::Rc;

const MAX_FOLDERS: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folders {
    /// As `$PWD` would spell them. Empty where the folder is not known.
    list: Rc<[String]>,
    /// No run gets here, as after `exit`. Such code is rated all the same, but says nothing of later code's folder.
    dead: bool,
}

impl Folders {
    pub fn one(folder: &str) -> Self {
        Self { list: Rc::new([folder.to_owned()]), dead: false }
    }

    pub fn unknown() -> Self {
        Self::of(Vec::new())
    }

    pub fn of(mut list: Vec<String>) -> Self {
        list.sort_unstable();
        list.dedup();
        Self { list: if list.len() > MAX_FOLDERS { Rc::new([]) } else { list.into() }, dead: false }
    }

    pub fn known(&self) -> Option<&[String]> {
        (!self.list.is_empty()).then_some(&self.list)
    }

    pub fn single(&self) -> Option<&str> {
        if let [only] = &*self.list { Some(only) } else { None }
    }

    pub fn is_dead(&self) -> bool {
        self.dead
    }

    pub fn dead(&self) -> Self {
        Self { list: self.list.clone(), dead: true }
    }

    pub fn or(&self, other: &Self) -> Self {
        if other.dead || self == other {
            self.clone()
        } else if self.dead {
            other.clone()
        } else {
            self.known().zip(other.known()).map_or_else(Self::unknown, |(a, b)| Self::of([a, b].concat()))
        }
    }
}
