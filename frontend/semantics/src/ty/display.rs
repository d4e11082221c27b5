//! Types as a user would write them. What is unknown shows as `_`.

use std::fmt::{self, Display, Formatter};

use sfnd_syntax::joined;

use super::{Callable, FloatWidth, IntWidth, Ty};

impl Display for Ty<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Ty::Unknown => f.write_str("_"),
            Ty::Any => f.write_str("any"),
            Ty::Void => f.write_str("void"),
            Ty::Null => f.write_str("null"),
            Ty::Boolean => f.write_str("boolean"),
            Ty::String => f.write_str("string"),
            Ty::Range => f.write_str("range"),
            Ty::Int(IntWidth::I64) => f.write_str("int"),
            Ty::Float(FloatWidth::F64) => f.write_str("float"),
            Ty::Int(width) => f.write_str(&format!("{width:?}").to_lowercase()),
            Ty::Float(width) => f.write_str(&format!("{width:?}").to_lowercase()),
            Ty::Array(element) => write!(f, "{}[]", Operand(*element)),
            Ty::Optional(inner) => write!(f, "{}?", Operand(*inner)),
            Ty::Pointer { qualifier, pointee } => write!(f, "{}{pointee}", qualifier.prefix()),
            Ty::Reference { mutable, referent } => {
                write!(f, "&{}{referent}", if mutable { "mut " } else { "" })
            }
            Ty::Union(members) => f.write_str(&joined(members.iter(), " | ")),
            Ty::Tuple(parts) => write!(f, "({})", joined(parts.iter(), ", ")),
            Ty::Record(fields) => {
                let fields = fields.iter().map(|(name, ty)| format!("{name}: {ty}"));
                write!(f, "{{ {} }}", joined(fields, ", "))
            }
            Ty::Nominal(it) if it.arguments.is_empty() => f.write_str(it.declared.name()),
            Ty::Nominal(it) => write!(f, "{}<{}>", it.declared.name(), joined(it.arguments, ", ")),
            Ty::Function(callable) => callable.fmt(f),
            Ty::Parameter(parameter) => f.write_str(&parameter.declaration.name),
            Ty::Task(result) => write!(f, "Task<{result}>"),
            Ty::Channel(element) => write!(f, "Channel<{element}>"),
            Ty::Owned(uniqueness, inner) => write!(f, "{uniqueness:?}<{inner}>"),
            Ty::Opaque(name) => f.write_str(name),
            Ty::Static(declared) => write!(f, "type {}", declared.name()),
        }
    }
}

impl Display for Callable<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parameters = self.parameters.iter().map(Ty::to_string);
        let ellipsis = self.is_variadic.then(|| "...".to_owned());
        write!(
            f,
            "fn({}) -> {}",
            joined(parameters.chain(ellipsis), ", "),
            self.result
        )?;
        match self.effects {
            [] => Ok(()),
            effects => write!(f, " ![{}]", joined(effects, ", ")),
        }
    }
}

/// A type before `[]` or `?`.
struct Operand<'a>(Ty<'a>);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Ty::Function(_) | Ty::Union(_) | Ty::Pointer { .. } | Ty::Reference { .. } => {
                write!(f, "({})", self.0)
            }
            ty => ty.fmt(f),
        }
    }
}
