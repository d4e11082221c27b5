//! Lexer, parser and module interfaces for Sailfin.
