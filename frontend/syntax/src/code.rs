//! The codes of diagnostics, and the passes that give them.

use std::fmt::{self, Display, Formatter};

/// Capital letters and then four digits, as in `E0420`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(&'static str);

impl Code {
    /// # Panics
    /// If `code` has another form. For a constant that is an error at compile time.
    pub const fn new(code: &'static str) -> Code {
        let bytes = code.as_bytes();
        assert!(bytes.len() > 4, "a code has a prefix and four digits");
        let mut at = 0;
        while at < bytes.len() {
            let fits = match at < bytes.len() - 4 {
                true => bytes[at].is_ascii_uppercase(),
                false => bytes[at].is_ascii_digit(),
            };
            assert!(fits, "a code is capital letters and then four digits");
            at += 1;
        }
        Code(code)
    }

    pub const fn as_str(self) -> &'static str {
        self.0
    }
}

impl From<&'static str> for Code {
    fn from(code: &'static str) -> Code {
        Code::new(code)
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

impl PartialEq<&str> for Code {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl PartialEq<Code> for &str {
    fn eq(&self, other: &Code) -> bool {
        *self == other.0
    }
}

/// The pass that a report in `sailfin-check/1` names as the source of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Producer {
    Parse,
    Import,
    Reexport,
    Typecheck,
    Effect,
    Lint,
}

impl Producer {
    pub const fn as_str(self) -> &'static str {
        match self {
            Producer::Parse => "parse",
            Producer::Import => "import",
            Producer::Reexport => "reexport",
            Producer::Typecheck => "typecheck",
            Producer::Effect => "effect",
            Producer::Lint => "lint",
        }
    }
}
