//! The kinds of limit, and the findings that name one.

use sfnd_syntax::{Edit, Span};

use crate::verdict::Lowering::{self, Fails, Misbehaves, Succeeds, YieldsNothing};

#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub code: &'static str,
    pub lowering: Lowering,
}

macro_rules! limits {
    ($($code:literal $name:ident $lowering:ident)*) => {
        $(pub(super) const $name: Limit = Limit { code: $code, lowering: $lowering };)*
    };
}

limits! {
    "D0421" GUARD Misbehaves
    "D0422" NAME_AS_PATTERN Misbehaves
    "D0423" BARE_VARIANT Misbehaves
    "D0424" PATTERN Misbehaves
    "D0425" LAST_MATCH Fails
    "D0426" TYPE_TEST YieldsNothing
    "D0427" ITERABLE Misbehaves
    "D0428" SHADOWING Misbehaves
    "D0429" TRY Misbehaves
    "D0430" IMPORTED_PAYLOAD Misbehaves
    "D0431" UNSUPPORTED YieldsNothing
    "D0432" LOST_ASSIGNMENT Misbehaves
    "D0433" CHANGED_COPY Misbehaves
    "D0434" EVALUATION Misbehaves
    "D0435" MISPLACED_TRY YieldsNothing
    "D0436" UNKNOWN_PAYLOAD Fails
    "D0437" GENERIC_ENUM_MEMBER Misbehaves
    "D0438" UNTYPED_PARAMETER Misbehaves
    "D0439" UNTYPED_RESULT Misbehaves
    "D0440" UNTYPED_VARIABLE Misbehaves
    "D0441" CAPTURE Misbehaves
    "D0442" UNLIFTED_FUNCTION Fails
    "D0443" UNCALLABLE_VALUE Fails
    "D0444" ARRAY_CALLBACK Fails
    "D0445" ANNOTATED_RECEIVER Fails
    "D0446" WRONG_METHOD Misbehaves
    "D0447" RESERVED_NAME Fails
    "D0448" IMPORTED_METHOD Fails
    "D0449" RUNTIME_FUNCTION Fails
    "D0450" IMPORT_CLASH Fails
    "D0451" IMPORTED_GENERIC Fails
    "D0452" UNINSTANTIATED Fails
    "D0453" INTERFACE_IN_SIGNATURE Fails
    "D0454" INTERFACE_CONVERSION Misbehaves
    "D0455" INTERFACE_CALL Misbehaves
    "D0456" UNSTORABLE Fails
    "D0457" ALIAS Misbehaves
    "D0458" OPTIONAL_LITERAL Misbehaves
    "D0459" OPTIONAL_SCALAR Misbehaves
    "D0460" UNION Misbehaves
    "D0461" NARROW_NUMBER YieldsNothing
    "D0462" NEGATED_OPERAND YieldsNothing
    "D0463" CONDITIONAL_OPERAND Misbehaves
    "D0464" CONDITIONAL_BRANCHES YieldsNothing
    "D0465" UNSHOWABLE Misbehaves
    "D0466" EQUALITY Misbehaves
    "D0467" GLOBAL YieldsNothing
    "D0468" IMPORTED_GLOBAL YieldsNothing
    "D0469" CHANNEL Fails
    "D0470" TASK Misbehaves
    "D0471" ONLY_METHODS Fails
    "D0472" DIVIDED_COUNTER Misbehaves
    "D0473" INTERPOLATED_CAST Misbehaves
    "D0474" OPEN_ANGLE YieldsNothing
    "D0475" VARIANT_NAME Fails
    "D0476" JOINED_NUMBER Misbehaves
    "D0477" LOST_SIGN Misbehaves
}

impl Limit {
    /// Where this case of it builds, and then goes wrong.
    pub fn built(self) -> Limit {
        Limit {
            lowering: Misbehaves,
            ..self
        }
    }

    /// Where nothing proves that this case of it goes wrong.
    pub fn suspected(self) -> Limit {
        Limit {
            lowering: Succeeds,
            ..self
        }
    }

    /// `message` says what `sfn` does, and `help` what to write instead.
    #[cold]
    pub fn at(self, span: Span, message: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding(Box::new(Details {
            limit: self,
            span,
            message: message.into(),
            help: help.into(),
            cause: None,
            edits: Vec::new(),
        }))
    }
}

/// Boxed, since nearly every rule returns none.
pub(super) struct Finding(pub Box<Details>);

pub(super) struct Details {
    pub limit: Limit,
    pub span: Span,
    pub message: String,
    pub help: String,
    /// The address of what must change. All findings of one code that share it are one mistake.
    pub cause: Option<usize>,
    pub edits: Vec<Edit>,
}

impl Finding {
    pub fn caused_by<T>(mut self, declaration: &T) -> Finding {
        self.0.cause = Some(std::ptr::from_ref(declaration).addr());
        self
    }

    /// Adds to the fix, which must leave the meaning as it is.
    pub fn replacing(mut self, start: u32, end: u32, text: impl Into<String>) -> Finding {
        self.0.edits.push(Edit {
            span: Span::new(start, end),
            replacement: text.into(),
        });
        self
    }

    pub fn inserting(self, offset: u32, text: impl Into<String>) -> Finding {
        self.replacing(offset, offset, text)
    }
}
