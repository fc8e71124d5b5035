//! Seeded scripts from a grammar, and damaged copies of them.
//!
//! Every command is a probe (`p1`, `p2`…) that no system has, and no loop can go on for ever, so bash may run them.

use fastrand::Rng;

/// In a template, Ⓛ is a list, Ⓒ a command, Ⓦ a word, Ⓔ an expansion, Ⓟ a new probe and Ⓑ a list escaped for
/// backticks. Ⓗ is a heredoc delimiter, the same throughout one template.
const LISTS: &[&str] = &[
    "Ⓒ",
    "Ⓒ",
    "Ⓒ",
    "Ⓒ; Ⓛ",
    "Ⓒ\nⓁ",
    "Ⓒ & Ⓛ",
    "Ⓒ && Ⓛ",
    "Ⓒ ||\nⓁ",
    "Ⓒ | Ⓒ",
    "Ⓒ |& Ⓒ",
    "! Ⓒ",
    "Ⓒ # it's )\nⓁ",
    "Ⓒ; time -p Ⓒ",
];

const COMMANDS: &[&str] = &[
    "Ⓟ Ⓦ",
    "Ⓟ Ⓦ Ⓦ",
    "Ⓟ \\\n Ⓦ",
    "v=Ⓦ Ⓟ",
    "v+=Ⓦ",
    "v[Ⓔ]=Ⓦ",
    "v=(Ⓦ\n[1]=Ⓦ)",
    "declare -a v=(Ⓦ)",
    "Ⓟ < Ⓦ",
    "2>&1 Ⓟ <<< Ⓦ",
    "Ⓟ Ⓦ &>f",
    "Ⓟ {fd}<&0 3<&-",
    "( Ⓛ )",
    "{ Ⓛ; }",
    "{ Ⓛ\n} 2>&1",
    "if Ⓛ; then Ⓛ; fi",
    "if ! Ⓟ; then Ⓛ; elif ! Ⓟ\nthen Ⓛ; else Ⓛ; fi",
    "for v in Ⓦ 1; do Ⓛ; done",
    "for v\ndo Ⓛ\ndone",
    "select v in Ⓦ; do Ⓛ; done",
    "case Ⓦ in Ⓦ | *) Ⓛ ;;& (*) Ⓛ ;& b) ;; esac",
    "case a in\na) Ⓛ\nesac",
    "{ f() { Ⓛ; }; f; }",
    "{ function g ( ) ( Ⓛ ); g; }",
    "[[ Ⓦ == Ⓦ || ! ( -n Ⓦ && Ⓦ < b ) ]]",
    "[[ Ⓦ =~ ^(a|Ⓔ b)$ ]]",
    "(( 1 + Ⓔ ))",
    "((Ⓟ); Ⓟ Ⓦ)",
    "coproc { Ⓛ; }",
    "{ Ⓟ <<Ⓗ\nit's \"Ⓔ\nⒽ\n}",
    "{ Ⓟ <<-Ⓗ | Ⓟ\n\tⒺ \\$(Ⓟ)\n\tⒽ\n}",
    "{ Ⓟ <<'Ⓗ' && Ⓟ\n$(Ⓟ) it's ( `\nⒽ\n}",
];

const WORDS: &[&str] = &[
    "a",
    "é*",
    "a#b",
    "{a,Ⓔ}",
    "\\;",
    "'$(Ⓟ)'",
    "$'\\'$(Ⓟ)'",
    "\"it's Ⓔ\"",
    "\"Ⓔ\"",
    "$\"Ⓔ\"",
    "Ⓔ",
    "Ⓔ",
    "ⓌⓌ",
    "<(Ⓟ; Ⓛ)",
];

const EXPANSIONS: &[&str] = &[
    "$set",
    "${#list[@]}",
    "$(Ⓟ)",
    "$( Ⓛ )",
    "$( Ⓛ\n)",
    "`Ⓑ`",
    "${unset:-Ⓦ}",
    "${set:+Ⓦ}",
    "${set#Ⓦ}",
    "${set/1/Ⓦ}",
    "${set:0Ⓔ}",
    "${list[0Ⓔ]}",
    "$((0Ⓔ + (1)))",
    "$[0Ⓔ]",
];

const DAMAGE: &[&str] = &[
    "'",
    "\"",
    "`",
    "\\",
    "\\\n",
    "\n",
    " ",
    "\t",
    "\r",
    ";",
    ";;",
    "&",
    "|",
    "(",
    ")",
    "((",
    "))",
    "{ ",
    "}",
    "[",
    "]",
    "$",
    "$(",
    "${",
    "$'",
    "#",
    " #",
    "<",
    ">",
    "<<",
    "=",
    "!",
    "-",
    " p0 ",
    "$(p0)",
    "'$(p0)'",
    " in ",
    " do ",
    " fi ",
    " esac ",
    " ]] ",
    " time ",
    "$$",
    "$'\\x24(p0)'",
    "\\$(p0)",
    "<(p0)",
    "'`p0`'",
    ":?",
    ",",
    " <f ",
    "$((",
    "$[",
];

pub struct Scripts {
    random: Rng,
    names: usize,
}

impl Scripts {
    pub fn seeded(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), names: 0 }
    }

    pub fn valid(&mut self) -> String {
        let depth = self.random.usize(3..8);
        self.fill("Ⓛ", depth)
    }

    /// A valid script with one to three insertions or deletions.
    pub fn damaged(&mut self) -> String {
        let mut script = self.valid();
        for _ in 0..self.random.usize(1..4) {
            let places: Vec<usize> = script.char_indices().map(|(at, _)| at).chain([script.len()]).collect();
            let start = self.random.usize(..places.len());
            let (removed, added) = match self.random.u8(..3) {
                0 => (self.random.usize(1..4), ""),
                _ => (0, self.pick(DAMAGE)),
            };
            script.replace_range(places[start]..places[(start + removed).min(places.len() - 1)], added);
        }
        script
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn name(&mut self, letter: char) -> String {
        self.names += 1;
        format!("{letter}{}", self.names)
    }

    fn expand(&mut self, templates: &[&'static str], simplest: &'static str, depth: usize) -> String {
        let template = if depth == 0 { simplest } else { self.pick(templates) };
        self.fill(template, depth.saturating_sub(1))
    }

    fn fill(&mut self, template: &str, depth: usize) -> String {
        let delimiter = self.name('E') + "_";
        let fill_one = |character| match character {
            'Ⓛ' => self.expand(LISTS, "Ⓟ", depth),
            'Ⓒ' => self.expand(COMMANDS, "Ⓟ", depth),
            'Ⓦ' => self.expand(WORDS, "a", depth),
            'Ⓔ' => self.expand(EXPANSIONS, "$(Ⓟ)", depth),
            'Ⓑ' => self.fill("Ⓛ", depth).replace('\\', "\\\\").replace('`', "\\`"),
            'Ⓟ' => self.name('p'),
            'Ⓗ' => delimiter.clone(),
            other => other.to_string(),
        };
        template.chars().map(fill_one).collect()
    }
}
