//! The format of `commands/*.toml`, which `docs/command-specs.md` explains. The build script checks each file
//! against it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IntoDeserializer;

/// What one program or subcommand does.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    pub does: Option<Act>,
    pub args: Option<Operands>,
    pub switches: String,
    pub options: String,
    pub flags: BTreeMap<String, FlagForm>,
    pub other_flags: Option<OtherFlags>,
    pub flag_style: Option<FlagStyle>,
    pub local_flags: bool,
    pub like: Option<String>,
    pub alias: Option<String>,
    pub when: Vec<Condition>,
    pub prints: Option<Prints>,
    pub stdin: Option<Role>,
    pub ecosystem: Option<Ecosystem>,
    pub logic: Option<Logic>,
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    pub open: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum Act {
    Read,
    Open,
    Rule(String),
}

impl From<String> for Act {
    fn from(text: String) -> Self {
        match text.as_str() {
            "read" => Self::Read,
            "open" => Self::Open,
            _ => Self::Rule(text),
        }
    }
}

/// What an argument means to its program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Text,
    Name,
    Pattern,
    Credential,
    Connection,
    List,
    Read,
    Show,
    Copy,
    Upload,
    Data,
    Create,
    Edit,
    Write,
    Output,
    Delete,
    Project,
    Chdir,
    Url,
    Host,
    Package,
    Env,
    Setting,
    Command,
    NodeTool,
    PythonTool,
    Module,
    Shell,
    ShellWords,
    Script,
    Code,
    Sql,
    SqlFile,
    Open,
}

/// The roles of a command's operands, such as `pattern show*`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Operands {
    pub leading: Vec<Role>,
    pub repeated: Option<Role>,
    pub trailing: Vec<Role>,
}

impl TryFrom<String> for Operands {
    type Error = serde::de::value::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut operands = Self::default();
        for word in text.split_whitespace() {
            let role = Role::deserialize(word.trim_end_matches('*').into_deserializer())?;
            match (word.ends_with('*'), operands.repeated) {
                (true, Some(_)) => return Err(serde::de::Error::custom("only one role may end in *")),
                (true, None) => operands.repeated = Some(role),
                (false, None) => operands.leading.push(role),
                (false, Some(_)) => operands.trailing.push(role),
            }
        }
        Ok(operands)
    }
}

#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "a role, or a table of value, count, attached, does, instead, dry, args, prints and mark"
)]
pub enum FlagForm {
    Short(Role),
    Full(Flag),
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flag {
    pub value: Option<Role>,
    pub count: Option<usize>,
    pub attached: bool,
    pub does: Option<Act>,
    pub instead: Option<Act>,
    pub dry: bool,
    pub args: Option<Operands>,
    pub prints: Option<Prints>,
    pub mark: Option<Mark>,
}

/// A change of meaning that applies when all of its tests hold.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    pub flag: Option<String>,
    pub is: Option<String>,
    pub is_not: Option<String>,
    pub without: Option<String>,
    pub arg: Option<String>,
    pub all_args: Option<String>,
    pub bare: bool,
    pub does: Option<Act>,
    pub instead: Option<Act>,
    pub dry: bool,
    pub prints: Option<Prints>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OtherFlags {
    Harmless,
    Open,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlagStyle {
    Clustered,
    Words,
}

/// What a command writes to its standard output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Prints {
    Text,
    Lines,
    Summary,
    Word,
    Folder,
    Secret,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ecosystem {
    Node,
    Python,
}

/// The meaning of a flag to a `Logic` that serves programs which spell it differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    Recursive,
    Follow,
    Hidden,
    NoIgnore,
    IgnoreCase,
    Fixed,
    Extended,
    EveryLine,
    NamesOnly,
    Include,
    Exclude,
    ExcludeFolder,
    FileType,
    KeepExisting,
    TargetFolder,
    NotIntoFolder,
    Method,
    Header,
    Body,
    Member,
    EveryMember,
    Manifest,
    /// It changes too little to matter to an approval, unless it names a file outside temp.
    Incidental,
}

/// The programs whose meaning takes code. Each is a function in `src/effects/programs/`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Logic {
    Awk,
    Cat,
    Chmod,
    Compress,
    Concurrently,
    Copy,
    Curl,
    Dd,
    Echo,
    Env,
    Fd,
    Find,
    GhApi,
    Git,
    Grep,
    Install,
    Jq,
    Just,
    Kill,
    Link,
    Ls,
    Make,
    Mise,
    Mkdir,
    Mktemp,
    Move,
    PackageEdit,
    PackageExec,
    PackageScript,
    PathName,
    Perl,
    Printenv,
    Printf,
    Remove,
    Ripgrep,
    Sed,
    Shell,
    Tar,
    Tee,
    Transfer,
    Wget,
    Xargs,
}
