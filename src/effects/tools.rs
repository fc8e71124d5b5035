//! The tools of pi: which of them are shell, which touch files, and which only the judge can rate.

use icu_normalizer::DecomposingNormalizerBorrowed;
use serde_json::Value as Json;

use super::bash::Interpreter;
use super::programs::Search;
use super::run::{Run, Sweep, Writing};
use super::spec::format::Role;
use super::value::Value;
use super::{Call, Effect};
use crate::rules;
use crate::workspace::tokens::find_tokens;
use crate::workspace::{Disk, Kind, Reach, path};

const MAX_INPUT_BYTES: usize = 16 << 20;
/// They do nothing themselves. The calls that codemode makes each pass the gate.
const INERT_TOOLS: &[&str] =
    &["codemode", "tool_search", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"];

pub fn trace(call: &Call, shell: &mut Interpreter) {
    let size: usize = strings(&call.input).map(str::len).sum();
    if size > MAX_INPUT_BYTES {
        return shell.stop("a tool input of more than 16 MB");
    }
    match (call.tool.as_str(), call.input["command"].as_str()) {
        ("bash", Some(command)) => bash(command, shell),
        ("read" | "write" | "edit" | "grep" | "find" | "ls", _) if file_tool(call, shell).is_some() => {}
        ("bash" | "read" | "write" | "edit" | "grep" | "find" | "ls", _) => {
            shell.doubt(&call.tool, format!("the input of {} has the wrong shape", call.tool));
        }
        (tool, _) if INERT_TOOLS.contains(&tool) => drop(shell.begin(tool.to_owned())),
        _ => other_tool(call, size, shell),
    }
}

fn bash(command: &str, shell: &mut Interpreter) {
    shell.run_call(command);
    if let Some(token) = find_tokens(command).next().filter(|_| !shell.disk.has_put_off()) {
        let holder =
            shell.actions.iter().position(|action| action.span.start <= token.start && token.end <= action.span.end);
        let action = holder.unwrap_or_else(|| shell.begin("a token".into()));
        shell.add(action, literal_token(&command[token]));
    }
    if let [only] = shell.actions.as_slice()
        && only.text.starts_with("cat ")
    {
        for effect in &only.effects {
            if let Effect::Read(file) = effect {
                shell.disk.changes.note_read(file);
            }
        }
    }
}

fn literal_token(token: &str) -> Effect {
    Effect::Act { rule: &rules::SECRET_LITERAL, subject: format!("{}…", &token[..4]), pattern: None }
}

fn other_tool(call: &Call, size: usize, shell: &mut Interpreter) {
    let text = match (call.tool.as_str(), call.input["server"].as_str(), call.input["tool"].as_str()) {
        ("mcp", Some(server), Some(tool)) => format!("mcp__{server}__{tool}"),
        ("powershell", ..) => call.input["command"].as_str().unwrap_or(&call.tool).to_owned(),
        _ => call.tool.clone(),
    };
    if shell.charge(size) {
        let action = shell.doubt(
            &text,
            format!("the rules do not know what {} does", if call.tool == "mcp" { &text } else { &call.tool }),
        );
        if let Some(token) = strings(&call.input).find_map(|text| Some(&text[find_tokens(text).next()?])) {
            shell.add(action, literal_token(token));
        }
    }
}

fn strings(input: &Json) -> impl Iterator<Item = &str> {
    let mut pending = vec![input];
    std::iter::from_fn(move || {
        loop {
            match pending.pop()? {
                Json::String(text) => return Some(text.as_str()),
                Json::Array(items) => pending.extend(items),
                Json::Object(fields) => pending.extend(fields.values()),
                _ => {}
            }
        }
    })
}

/// Gives `None` for an input of the wrong shape.
fn file_tool(call: &Call, shell: &mut Interpreter) -> Option<()> {
    let (tool, input) = (call.tool.as_str(), call.input.as_object()?);
    let given = |field| input.get(field).filter(|value| !value.is_null());
    let spelt = match given("path") {
        None if matches!(tool, "grep" | "find" | "ls") => ".",
        path => path?.as_str().filter(|path| !path.contains('\0'))?,
    };
    let text = match tool {
        "write" => given("content")?.as_str()?,
        "grep" | "find" => given("pattern")?.as_str()?,
        _ => "",
    };
    let glob = given("glob").map_or(Some(None), |glob| glob.as_str().map(Some))?;
    let files = meanings(&shell.disk, spelt, tool != "write")?;
    if !shell.charge(text.len()) {
        return Some(());
    }
    let action = shell.begin(spelt.to_owned());
    let nothing = Value::default();
    let mut run = Run::new(shell, action, &nothing);
    for file in files.iter().map(Value::from) {
        let real: Vec<String> = run.places(&file, true).into_iter().map(|place| place.real).collect();
        match tool {
            "read" => {
                run.take(Role::Show, &file);
                if given("offset").is_none() && given("limit").is_none() {
                    real.iter().for_each(|real| run.shell.disk.changes.note_read(real));
                }
            }
            "write" => {
                let outlet = run.open_outlet(&file, Writing::Replace { authored: true });
                run.pour(&outlet, &text.into());
            }
            "edit" => run.take(Role::Edit, &file),
            "grep" => {
                let mut sweep = Sweep { reach: Reach::Unignored, ..Sweep::default() };
                glob.into_iter().for_each(|glob| sweep.add_ripgrep_glob(glob));
                let is_on = |field| given(field).is_some_and(|value| *value != false);
                Search::of_tool(text, is_on("literal"), is_on("ignoreCase")).look(&mut run, &file, Some(&sweep));
            }
            _ => {}
        }
        run.shell.actions[action].paths.extend(real);
    }
    let shown = std::mem::take(&mut run.shown);
    shell.show(&shown);
    Some(())
}

/// The absolute paths that pi may take a path for. It drops `..` before it follows links, unlike bash.
fn meanings(disk: &Disk, spelt: &str, tries_variants: bool) -> Option<Vec<String>> {
    let absolute = |spelt: &str| {
        let expanded = match spelt.starts_with("file://") {
            true => url::Url::parse(spelt).ok()?.to_file_path().ok()?.into_os_string().into_string().ok()?,
            false => disk.host.expand_home(spelt),
        };
        Some(path::normalize(&path::join(&disk.cwd, &path::from_native(&expanded))))
    };
    // Before 1.11 pi dropped a leading `@`.
    let mut meanings: Vec<String> =
        std::iter::once(spelt).chain(spelt.strip_prefix('@')).map(absolute).collect::<Option<_>>()?;
    if tries_variants && (!spelt.is_ascii() || spelt.contains(['\'', ' ', '%'])) {
        let exists =
            |file: &String| disk.place("/", file, false).is_some_and(|place| disk.kind(&place.real) != Kind::Absent);
        let found: Vec<String> =
            meanings.iter().filter(|file| !exists(file)).flat_map(|file| variants(file)).filter(exists).collect();
        meanings.extend(found);
    }
    Some(meanings)
}

/// The spellings that pi tries for a name that is not there.
fn variants(file: &str) -> Vec<String> {
    let plain_spaces = file.replace(|c: char| c.is_whitespace() && !c.is_ascii(), " ");
    let mut variants = Vec::new();
    for file in [file, &plain_spaces] {
        let decomposed = DecomposingNormalizerBorrowed::new_nfd().normalize(file);
        let narrow = ["AM.", "PM.", "am.", "pm."]
            .iter()
            .fold(file.to_owned(), |file, time| file.replace(&format!(" {time}"), &format!("\u{202F}{time}")));
        variants.extend([
            file.to_owned(),
            narrow,
            file.replace('\'', "’"),
            decomposed.replace('\'', "’"),
            decomposed.into_owned(),
        ]);
    }
    variants.sort_unstable();
    variants.dedup();
    variants
}
