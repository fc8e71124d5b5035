//! The syntax tree. It keeps what decides which commands run and with which words.

use std::rc::Rc;

/// A range of bytes in the parsed text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

/// Chains separated by `;`, `&` or newlines.
pub type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chain {
    pub first: Pipeline,
    pub rest: Vec<(Link, Pipeline)>,
    pub background: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    And,
    Or,
}

/// Commands joined by `|` or `|&`. The `time` keyword is dropped; a lone `time` or `!` leaves no command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// Covers the redirects, but no heredoc body.
    pub span: Span,
    pub kind: CommandKind,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommandKind {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Subshell(List),
    Group(List),
    /// Each branch is a condition and its body.
    If {
        branches: Vec<(List, List)>,
        otherwise: Option<List>,
    },
    /// `while`, or `until`.
    While {
        condition: List,
        body: List,
        until: bool,
    },
    /// `for` or `select`. With no `in` there are no words.
    For {
        name: String,
        words: Option<Vec<Word>>,
        body: List,
    },
    /// `for ((…))`, with all that stands between the parentheses as one word.
    ArithmeticFor {
        header: Word,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<CaseArm>,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
    /// `[[ … ]]`. Operators are words of one `Literal`.
    Test(Vec<Word>),
    /// `(( … ))`
    Arithmetic(Word),
    Coproc(Box<Command>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CaseArm {
    pub patterns: Vec<Word>,
    pub body: List,
    /// Ends in `;&` or `;;&`, so later arms may run too.
    pub falls_through: bool,
}

/// `name=value`, `name+=value` or `name[index]=value` before a command's name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignment {
    pub span: Span,
    pub name: String,
    pub index: Option<Word>,
    pub append: bool,
    pub value: Word,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    pub span: Span,
    pub descriptor: Descriptor,
    pub kind: RedirectKind,
}

/// What stands before a redirect's operator.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Descriptor {
    Default,
    Number(u32),
    /// `{name}>file`
    Variable(String),
    /// `&>` and `&>>`
    OutputAndError,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RedirectKind {
    /// `<`
    Read(Word),
    /// `>`, `>|` and `&>`
    Write(Word),
    /// `>>` and `&>>`
    Append(Word),
    /// `<>`
    ReadWrite(Word),
    /// `<&`
    DuplicateInput(Word),
    /// `>&`, whose word is a descriptor, `-` or a file.
    DuplicateOutput(Word),
    /// `<<<`
    HereString(Word),
    /// The body comes after the line, so the parser fills the cell later. Its text is `Quoted`.
    Heredoc(Rc<std::cell::OnceCell<Word>>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    pub span: Span,
    pub pieces: Vec<Piece>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    /// Unquoted text, in which braces, globs and a tilde are still live.
    Literal(String),
    /// Text from quotes or a backslash, with escapes decoded. `""` gives an empty one.
    Quoted(String),
    Parameter {
        parameter: Box<Parameter>,
        quoted: bool,
    },
    /// `$(…)` or backticks.
    Substitution {
        body: List,
        quoted: bool,
    },
    /// `<(…)`, or `>(…)` when `writes`.
    Process {
        body: List,
        writes: bool,
    },
    /// `$((…))` or `$[…]`.
    Arithmetic(Word),
    /// The `(…)` of an array assignment, also as an argument of `declare` and its like.
    Array(Vec<Word>),
}

/// `$name` or `${…}`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parameter {
    /// The `#` of a length or the `!` of an indirection.
    pub prefix: Option<char>,
    /// A name, digits or one special character. Empty where bash would report a bad substitution.
    pub name: String,
    pub index: Option<Word>,
    /// The operator as written (`:-`, `-`, `:=`, `:?`, `:+`, `#`, `%%`, `/`, `:`, `^^`, `@`…) and all that follows it.
    pub operation: Option<(&'static str, Word)>,
}
