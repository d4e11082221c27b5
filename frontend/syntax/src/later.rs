//! The forms that the language has gained lately. Which version has them is for the caller to know.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LaterForm {
    /// The `...` of `extern fn printf(format: *u8, ...)`.
    Ellipsis,
    /// `as *const T` or `as *mut T`.
    QualifiedCast,
    /// `export { a }` with no `;`, before another declaration.
    OpenExport,
    /// The same, at the end of the file.
    FinalOpenExport,
}

/// What the parser does with a [`LaterForm`]. Either way it notes where each stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaterForms {
    Read,
    /// Each gives the errors of any other text that is not in the grammar.
    Refuse,
}
