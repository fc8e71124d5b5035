//! The variables and functions that a command has set, with a journal to undo or blur them.

use std::collections::HashMap;
use std::rc::Rc;

use crate::effects::value::Value;
use crate::shell::{Command, Span};

#[derive(Clone)]
pub enum Binding {
    /// A scalar has one element.
    Variable { elements: Vec<Value>, exported: bool },
    /// With the span that stands for it, where it comes from nested text.
    Function(Rc<Command>, Option<Span>),
    /// A function that may or may not be defined.
    Doubtful,
}

#[derive(Clone)]
struct Slot {
    binding: Binding,
    process: usize,
}

#[derive(Default)]
pub struct Scope {
    /// A function's key ends in `()`.
    slots: HashMap<String, Slot>,
    /// Each change, with what was there before.
    journal: Vec<(String, Option<Slot>)>,
    process: usize,
}

#[derive(Clone, Copy)]
pub struct Mark {
    changes: usize,
    process: usize,
}

impl Scope {
    fn get(&self, key: &str) -> Option<&Binding> {
        let slot = self.slots.get(key)?;
        (slot.process == self.process || matches!(slot.binding, Binding::Variable { exported: true, .. }))
            .then_some(&slot.binding)
    }

    fn put(&mut self, key: String, binding: Binding) {
        let old = self.slots.insert(key.clone(), Slot { binding, process: self.process });
        self.journal.push((key, old));
    }

    pub fn variable(&self, name: &str) -> Option<&[Value]> {
        if let Binding::Variable { elements, .. } = self.get(name)? { Some(elements) } else { None }
    }

    pub fn set(&mut self, name: &str, elements: Vec<Value>, export: bool) {
        let inherited = matches!(name, "HOME" | "TMPDIR" | "PWD");
        let exported = export || inherited || matches!(self.get(name), Some(Binding::Variable { exported: true, .. }));
        self.put(name.to_owned(), Binding::Variable { elements, exported });
    }

    /// What the command has put into the environment of the programs that it runs.
    pub fn exported(&self) -> Vec<(&str, &Value)> {
        let exported = self.slots.iter().filter_map(|(name, slot)| match &slot.binding {
            Binding::Variable { elements, exported: true } => Some((name.as_str(), elements.first()?)),
            _ => None,
        });
        let mut exported: Vec<_> = exported.collect();
        exported.sort_unstable_by_key(|(name, _)| *name);
        exported
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn function(&self, name: &str) -> Option<&Binding> {
        if self.slots.is_empty() { None } else { self.get(&format!("{name}()")) }
    }

    pub fn define(&mut self, name: &str, binding: Binding) {
        self.put(format!("{name}()"), binding);
    }

    /// From here on only exported variables are seen.
    pub fn start_process(&mut self) {
        self.process += 1;
    }

    pub fn mark(&self) -> Mark {
        Mark { changes: self.journal.len(), process: self.process }
    }

    pub fn has_changed_since(&self, mark: Mark) -> bool {
        self.journal.len() > mark.changes
    }

    pub fn roll_back(&mut self, mark: Mark) {
        self.process = mark.process;
        for (key, old) in self.journal.drain(mark.changes..).rev() {
            match old {
                Some(slot) => self.slots.insert(key, slot),
                None => self.slots.remove(&key),
            };
        }
    }

    /// Makes each change since a mark one that may or may not have happened, and says how many there were.
    pub fn blur(&mut self, mark: Mark) -> usize {
        for (key, old) in &self.journal[mark.changes..] {
            let Some(slot) = self.slots.get_mut(key) else { continue };
            let Binding::Variable { elements, exported } = &mut slot.binding else {
                slot.binding = Binding::Doubtful;
                continue;
            };
            let before = match old {
                Some(Slot { binding: Binding::Variable { elements, exported: was }, .. }) => {
                    *exported &= *was;
                    elements.as_slice()
                }
                _ => &[],
            };
            let merged = match (&elements[..], before) {
                ([new], [old]) => new.clone().or(old),
                // A name in lower case comes from no environment, so it was empty before.
                ([new], []) if old.is_none() && key.starts_with(char::is_lowercase) => {
                    new.clone().or(&Value::default())
                }
                _ => elements.iter().chain(before).fold(Value::unknown(), Value::or),
            };
            *elements = vec![merged];
        }
        self.journal.len() - mark.changes
    }
}
