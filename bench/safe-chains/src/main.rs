//! Times safe-chains on each call of a JSON list of `{command, cwd}`, and prints what `../probes/rate.mjs` prints.

use std::error::Error;
use std::time::Instant;

use safe_chains::pathctx::PathCtx;
use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args().nth(1).ok_or("usage: time-safe-chains CALLS.json")?;
    let calls: Vec<Value> = serde_json::from_slice(&std::fs::read(file)?)?;
    let (mut times, mut open) = (Vec::new(), 0);
    for call in &calls {
        let command = call["command"].as_str().ok_or("a call has no command")?;
        let cwd = call["cwd"].as_str().map(str::to_owned);
        let context = PathCtx { root: cwd.clone(), cwd, session_id: None };
        let start = Instant::now();
        let verdict = safe_chains::command_verdict_in(command, context);
        times.push(start.elapsed().as_secs_f64() * 1000.0);
        open += usize::from(!verdict.is_allowed());
    }
    println!("{}", json!({"times": times, "open": open}));
    Ok(())
}
