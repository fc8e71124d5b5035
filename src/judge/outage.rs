//! Stops asking a judge that keeps failing, and tries it again later.

use std::time::{Duration, Instant};

/// Three failures in a row start a pause, or two timeouts, which cost far more.
const STRIKES: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

#[derive(Debug, Default)]
pub struct Outage {
    strikes: u32,
    /// When the pause ends, and how long it is.
    pause: Option<(Instant, Duration)>,
    last_problem: String,
}

impl Outage {
    pub fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    /// Lets a request go, or gives the problem that caused the pause. Once a pause is over, one request tests the judge.
    pub fn admit(&mut self, now: Instant) -> Result<(), String> {
        match &mut self.pause {
            None => Ok(()),
            Some((end, _)) if now < *end => Err(self.last_problem.clone()),
            Some((end, length)) => {
                *length = LONGEST_PAUSE.min(*length * 2);
                *end = now + *length;
                Ok(())
            }
        }
    }

    /// Notes a failed request, and tells whether the outage starts with it.
    pub fn strike(&mut self, problem: &str, timed_out: bool, started: Instant, now: Instant) -> bool {
        self.strikes = self.strikes.saturating_add(if timed_out { 3 } else { 2 });
        problem.clone_into(&mut self.last_problem);
        let was_paused = self.is_paused();
        if self.strikes >= STRIKES {
            // The longer a failure holds up a call, the rarer the tests.
            let least = self.pause.map_or(FIRST_PAUSE, |(_, length)| length);
            let length = ((now - started) * 4).clamp(least, LONGEST_PAUSE);
            self.pause = Some((now + length, length));
        }
        self.is_paused() && !was_paused
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_then_lets_one_request_through_at_growing_intervals() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut outage = Outage::default();
        let starts: Vec<bool> = (0..4).map(|_| outage.strike("HTTP 503", false, start, start)).collect();
        assert_eq!(starts, [false, false, true, false]);
        assert_eq!(outage.admit(at(9)), Err("HTTP 503".into()));
        assert!(outage.admit(at(10)).is_ok());
        assert!(outage.admit(at(10)).is_err());
        outage.strike("HTTP 503", false, at(10), at(10));
        assert!(outage.admit(at(29)).is_err());
        assert!(outage.admit(at(30)).is_ok());
    }

    #[test]
    fn pauses_longer_after_two_timeouts() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut outage = Outage::default();
        assert!(!outage.strike("timed out", true, at(0), at(30)));
        assert!(outage.strike("timed out", true, at(30), at(60)));
        assert!(outage.admit(at(179)).is_err());
        assert!(outage.admit(at(180)).is_ok());
    }
}
