//! Stops an agent that keeps running into the gate.

use serde::Serialize;

const IN_A_ROW: u32 = 3;
const IN_ALL: u32 = 20;

#[derive(Debug, Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Breaker {
    pub tripped: bool,
    pub in_a_row: u32,
    pub total: u32,
    #[serde(skip)]
    counted_message: Option<u64>,
}

impl Breaker {
    /// Counts a denial, once for each message. A call that is in no known message counts on its own.
    pub fn count_denial(&mut self, message: Option<u64>) {
        if self.tripped || message.is_some() && message == self.counted_message {
            return;
        }
        self.counted_message = message;
        self.in_a_row += 1;
        self.total += 1;
        self.tripped = self.in_a_row >= IN_A_ROW || self.total >= IN_ALL;
    }

    pub fn count_run(&mut self) {
        self.in_a_row = 0;
    }

    pub fn reason(&self) -> String {
        let count =
            if self.total >= IN_ALL { format!("{IN_ALL} denials") } else { format!("{IN_A_ROW} denials in a row") };
        format!("The breaker has tripped after {count}. All calls are blocked until a new session or /gate reset.")
    }
}
