//! The few lines of Sailfin that the stand-in reads, and the `.sfn-asm` that it writes for them.

use crate::Outcome;

#[derive(Clone)]
pub enum Item {
    Import {
        specifier: String,
        names: Vec<String>,
    },
    Export(Vec<String>),
    Constant {
        name: String,
        value: String,
    },
    Struct {
        name: String,
        fields: Vec<String>,
    },
    /// It knows no more of one than its name.
    Enum(String),
    Function(Function),
}

#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<String>,
    pub returns: String,
    pub body: String,
    /// The line and the column at which its body starts.
    pub place: (usize, usize),
}

pub fn parse(source: &str) -> Outcome<Vec<Item>> {
    let is_ignored = |line: &str| ["//", "@", "extern "].iter().any(|it| line.starts_with(it));
    let lines = source.lines().zip(1..);
    let lines = lines.filter(|(it, _)| !it.trim().is_empty() && !is_ignored(it.trim()));
    let refusal = |line: &str| format!("error[E0500]: the stand-in cannot read `{}`", line.trim());
    let read = |(line, number): (&str, usize)| {
        let place = (number, line.find('{').unwrap_or(0) + 2);
        items(line.trim(), place).ok_or_else(|| refusal(line))
    };
    Ok(lines.map(read).collect::<Outcome<Vec<_>>>()?.concat())
}

/// A struct may end in one method, which becomes a function.
fn items(line: &str, place: (usize, usize)) -> Option<Vec<Item>> {
    let owner = line
        .strip_prefix("struct ")
        .and_then(|it| it.split(' ').next());
    let Some((owner, (fields, method))) = owner.zip(line.split_once(" fn ")) else {
        return Some(vec![item(line, place)?]);
    };
    let method = format!("fn {owner}{}", method.strip_suffix('}')?);
    Some(vec![
        item(&format!("{fields} }}"), place)?,
        item(&method, place)?,
    ])
}

fn item(line: &str, place: (usize, usize)) -> Option<Item> {
    let (keyword, rest) = line.split_once(' ')?;
    let braced = || between(line, '{', '}');
    let name = || rest.split([' ', ':', '(']).next().map(str::to_owned);
    Some(match keyword {
        "import" => Item::Import {
            specifier: between(line, '"', '"')?.to_owned(),
            names: names(braced()?),
        },
        "export" if !rest.starts_with('{') => item(rest, place)?,
        "export" => Item::Export(names(braced()?)),
        "let" => Item::Constant {
            name: name()?,
            value: between(line, '=', ';')?.trim().to_owned(),
        },
        "struct" => Item::Struct {
            name: name()?,
            fields: names(braced()?),
        },
        "enum" => Item::Enum(name()?),
        "before_each" => Item::Function(Function {
            name: format!("hook{keyword}"),
            body: braced()?.to_owned(),
            place,
            ..Function::default()
        }),
        "fn" => Item::Function(Function {
            name: name()?,
            parameters: names(rest.split_once('(')?.1.split_once(')')?.0),
            returns: rest
                .split_once("-> ")
                .map_or(Some("void"), |it| it.1.split(' ').next())?
                .to_owned(),
            body: braced()?.to_owned(),
            place,
        }),
        "test" => Item::Function(Function {
            name: format!(
                "test{}",
                between(rest.split('{').next()?, '"', '"')?.replace(' ', "")
            ),
            body: braced()?.to_owned(),
            place,
            ..Function::default()
        }),
        _ => return None,
    })
}

pub fn assembly(slug: &str, items: &[Item]) -> String {
    let describe = |(place, item): (usize, &Item)| match item {
        Item::Import { specifier, names } => {
            format!(".import \"{specifier}\" {{ {} }}\n", names.join(", "))
        }
        Item::Export(names) => format!(".export \"\" {{ {} }}\n", names.join(", ")),
        Item::Constant { name, value } => {
            format!(".span {place} 1 1 1\n.let {name} : int = {value}\n")
        }
        Item::Struct { name, fields } => {
            format!(
                ".struct {name}\n.layout struct name={name} {}\n.endstruct\n",
                fields.join(" ")
            )
        }
        Item::Enum(name) => format!(".enum {name}\n.endenum\n"),
        Item::Function(Function {
            name,
            parameters,
            returns,
            body,
            ..
        }) => {
            let parameters = parameters.join(", ");
            format!(
                ".fn {name}({parameters}) -> {returns}\n.span {place} 1 1 1\n    eval {body}\n.endfn\n"
            )
        }
    };
    format!(".module {slug}\n") + &String::from_iter(items.iter().enumerate().map(describe))
}

/// From the first `open` to the last `close`.
pub fn between(text: &str, open: char, close: char) -> Option<&str> {
    Some(text.split_once(open)?.1.rsplit_once(close)?.0)
}

/// Of a list, without their types.
pub fn names(list: &str) -> Vec<String> {
    let names = list.split([',', ';']).filter_map(|it| it.split(':').next());
    names
        .map(|it| it.trim().to_owned())
        .filter(|it| !it.is_empty())
        .collect()
}
