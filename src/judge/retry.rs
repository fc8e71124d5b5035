//! When to try a failed attempt again, by pi's `retry.provider` settings.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::transport::Reply;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retry {
    pub max_retries: u32,
    /// Zero lifts the limit.
    pub max_delay: Duration,
    pub timeout: Duration,
}

impl Retry {
    /// Reads `retry.provider`. A wrong value takes its default and is reported to `notice`.
    pub fn read(block: &Value, notice: impl Fn(String)) -> Self {
        let number = |key: &str, least: u64, default: u64| match &block[key] {
            Value::Null => default,
            value => value.as_f64().map(|number| number.floor()).filter(|number| *number >= least as f64).map_or_else(
                || {
                    notice(format!("retry.provider.{key} must be a number of {least} or more. Using {default}."));
                    default
                },
                |number| number as u64,
            ),
        };
        Self {
            max_retries: number("maxRetries", 0, 0).try_into().unwrap_or(u32::MAX),
            max_delay: Duration::from_millis(number("maxRetryDelayMs", 0, 60_000)),
            timeout: Duration::from_millis(number("timeoutMs", 1, 30_000)),
        }
    }

    /// How long to wait after a failed attempt, or `None` to give up. An `Err` tells of a delay over the limit.
    pub fn delay(&self, reply: &Reply, retries_done: u32) -> Result<Option<Duration>, String> {
        if retries_done >= self.max_retries || !is_retryable(reply) {
            return Ok(None);
        }
        match requested_delay(reply) {
            Some(delay) if delay > self.max_delay && !self.max_delay.is_zero() => Err(format!(
                "the server asked for a retry delay of {} ms, over retry.provider.maxRetryDelayMs ({})",
                delay.as_millis(),
                self.max_delay.as_millis()
            )),
            Some(delay) => Ok(Some(delay)),
            None => {
                let backoff = Duration::from_millis(500 << retries_done.min(4));
                Ok(Some(backoff.mul_f64(1.0 - fastrand::f64() / 4.0)))
            }
        }
    }
}

fn is_retryable(reply: &Reply) -> bool {
    match reply.headers.get("x-should-retry").map(String::as_str) {
        Some("true") => true,
        Some("false") => false,
        _ => reply.bad_status().map_or(!reply.permanent, |status| matches!(status, 408 | 409 | 429 | 500..)),
    }
}

fn requested_delay(reply: &Reply) -> Option<Duration> {
    let header = |name| reply.headers.get(name).map(|value| value.trim());
    // pi reads the number that a value starts with, so a header that a gateway has doubled still counts.
    let number = |name| {
        let leading = header(name)?.split(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c)).next()?;
        leading.parse::<f64>().ok().filter(|number| number.is_finite())
    };
    if let Some(seconds) = number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after")) {
        return Some(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX));
    }
    let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn delay(settings: Value, headers: &[(&str, &str)], retries_done: u32) -> Result<Option<Duration>, String> {
        let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let reply = Reply { status: Some(429), headers, ..Reply::default() };
        Retry::read(&settings, |notice| panic!("{notice}")).delay(&reply, retries_done)
    }

    #[test]
    fn backs_off_up_to_eight_seconds_less_a_quarter() {
        for (retries_done, full) in [(0, 500), (1, 1000), (2, 2000), (3, 4000), (4, 8000), (70, 8000)] {
            let waited = delay(json!({"maxRetries": 99}), &[], retries_done).unwrap().unwrap().as_millis();
            assert!((full * 3 / 4..=full).contains(&waited), "{waited} ms after {retries_done} retries");
        }
    }

    #[test]
    fn takes_the_servers_delay_unclamped_or_not_at_all() {
        let once = || json!({"maxRetries": 1});
        let ms = |ms| Ok(Some(Duration::from_millis(ms)));
        assert_eq!(delay(once(), &[("retry-after", "60")], 0), ms(60_000));
        assert_eq!(delay(once(), &[("retry-after", "9"), ("retry-after-ms", "250")], 0), ms(250));
        assert_eq!(delay(once(), &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], 0), ms(0));
        assert_eq!(delay(once(), &[("retry-after", "-5")], 0), ms(0));
        assert_eq!(delay(once(), &[("retry-after", "5, 5")], 0), ms(5000));
        assert_eq!(delay(once(), &[("retry-after", "1.5s")], 0), ms(1500));
        for late in ["61", "1e300", "Fri, 31 Dec 9999 23:59:59 GMT"] {
            assert!(delay(once(), &[("retry-after", late)], 0).unwrap_err().contains("maxRetryDelayMs"));
        }
        assert_eq!(delay(json!({"maxRetries": 1, "maxRetryDelayMs": 0}), &[("retry-after", "900")], 0), ms(900_000));
        assert_eq!(delay(once(), &[("retry-after", "1")], 1), Ok(None));
    }
}
