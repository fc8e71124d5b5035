//! Keeps each notice from being given twice.

const MAX_KEPT: usize = 200;

#[derive(Debug, Default)]
pub struct Notices(Vec<String>);

impl Notices {
    /// Keeps a notice, and tells whether it is new.
    pub fn add(&mut self, notice: &str) -> bool {
        let is_new = !self.0.iter().any(|given| given == notice);
        if is_new {
            self.0.drain(..(self.0.len() + 1).saturating_sub(MAX_KEPT));
            self.0.push(notice.to_owned());
        }
        is_new
    }

    /// Forgets a notice whose cause is gone, so that it is given again if that comes back.
    pub fn withdraw(&mut self, is_past: impl Fn(&String) -> bool) {
        self.0.retain(|notice| !is_past(notice));
    }

    pub fn current(&self) -> Vec<String> {
        self.0.clone()
    }
}
