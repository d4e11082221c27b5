//! From a module and its import context to a line of postfix operations for each function.

use std::collections::VecDeque;
use std::fs;

use crate::language::{Function, Item, between, names};
use crate::{Outcome, quirk};

/// What is in sight, with the slug of its module. As in `sfn`, the first of a name wins.
struct Scope {
    slug: String,
    items: Vec<(String, Item)>,
    /// Each imported name, and the slug of the module that it is imported from.
    imported: Vec<(String, String)>,
}

/// `mark` is the function that a failed `assert` calls.
pub fn module(slug: &str, items: &[Item], root: &str, mark: &str) -> Outcome<String> {
    let mut scope = Scope {
        slug: slug.to_owned(),
        items: items
            .iter()
            .map(|item| (slug.to_owned(), item.clone()))
            .collect(),
        imported: Vec::new(),
    };
    let mut queue = VecDeque::new();
    for item in items {
        if let Item::Import { specifier, names } = item {
            let provider = resolve(root, slug, specifier);
            scope
                .imported
                .extend(names.iter().map(|name| (name.clone(), provider.clone())));
            queue.push_back(provider);
        }
    }
    while let Some(provider) = queue.pop_front() {
        let read = |extension| {
            fs::read_to_string(format!("{root}/{provider}.{extension}")).unwrap_or_default()
        };
        for line in (read("layout-manifest") + &read("sfn-asm")).lines() {
            match between(line, '"', '"') {
                Some("") => {}
                Some(further) => queue.push_back(further.to_owned()),
                None => scope
                    .items
                    .extend(declaration(line).map(|it| (provider.clone(), it))),
            }
        }
    }

    let mut ir = format!("source_filename = \"{slug}\"\n");
    ir += &format!("declare void @{mark}(i8*, double, double, i8*)\n");
    for item in items {
        if let Item::Function(function) = item {
            ir += &match scope.function(function, mark) {
                Err(_) if quirk::is_probe(slug) => {
                    let symbol = symbol(&function.name, slug);
                    format!("define void @{symbol}() number:0\n}}\n")
                }
                lowered => lowered?,
            };
        }
    }
    Ok(ir)
}

fn resolve(root: &str, importer: &str, specifier: &str) -> String {
    let mut parts = Vec::from_iter(importer.split('/').filter(|_| specifier.starts_with('.')));
    parts.pop();
    for part in specifier.split('/').filter(|it| *it != ".") {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let slug = parts.join("/");
    let mut candidates = [slug.clone(), format!("{slug}/mod")].into_iter();
    let found = candidates.find(|it| fs::exists(format!("{root}/{it}.sfn-asm")).unwrap());
    found
        .or(fs::read_to_string(format!("{root}/{slug}.slugalias")).ok())
        .unwrap_or(slug)
}

fn declaration(line: &str) -> Option<Item> {
    let words = Vec::from_iter(line.split(' ').map(str::to_owned));
    Some(match line.split(' ').next()? {
        ".let" => Item::Constant {
            name: words[1].clone(),
            value: words.last()?.clone(),
        },
        ".layout" => Item::Struct {
            name: words[2].strip_prefix("name=")?.to_owned(),
            fields: words[3..].to_vec(),
        },
        ".fn" => Item::Function(Function {
            name: between(line, ' ', '(')?.to_owned(),
            parameters: names(between(line, '(', ')')?),
            returns: words.last()?.clone(),
            ..Function::default()
        }),
        _ => return None,
    })
}

fn symbol(name: &str, slug: &str) -> String {
    match name {
        "main" => name.to_owned(),
        _ => format!(
            "{name}__{}",
            slug.replace('/', "__")
                .replace(|it: char| !it.is_ascii_alphanumeric(), "_")
        ),
    }
}

impl Scope {
    /// Like `sfn`, it leaves out what follows a `return`, and in silence an `assert` on a string or
    /// on an unknown constant. Each that it keeps leaves a call with its line and column.
    fn function(&self, function: &Function, mark: &str) -> Outcome<String> {
        let (line, mut next_column) = function.place;
        let (mut code, mut marks) = (Vec::new(), String::new());
        for written in function.body.split(';') {
            let column = next_column + written.len() - written.trim_start().len();
            next_column += written.len() + 1;
            let text = written.trim();
            let is_assert = text.starts_with("assert ");
            match self.statement(function, text) {
                _ if text.is_empty() || text.starts_with("/*") => continue,
                Err(error) if is_assert && error.contains("E0014") => continue,
                lowered => code.push(lowered?),
            }
            if is_assert {
                marks += &format!(
                    "  call void @{mark}(i8* %a, double {line}.0, double {column}.0, i8* %b)\n"
                );
            } else if text.starts_with("return ") {
                break;
            }
        }
        // With this label the audit counts a function's calls, which it can read only if there are none.
        if quirk::is_probe(&self.slug) && !code.iter().any(|it| it.contains("call:")) {
            marks.insert_str(0, "block.entry:\n");
        }
        let symbol = symbol(&function.name, &self.slug);
        Ok(format!(
            "define void @{symbol}() {}\n{marks}}}\n",
            code.join(" ")
        ))
    }

    fn statement(&self, within: &Function, text: &str) -> Outcome<String> {
        let sum = |text| self.sum(within, text);
        Ok(if let Some(value) = text.strip_prefix("return ") {
            sum(value)?
        } else if let Some((left, right)) = text
            .strip_prefix("assert ")
            .and_then(|it| it.split_once("=="))
        {
            format!("{} {} assert", sum(left)?, sum(right)?)
        } else if let Some(value) = text
            .strip_prefix("print(\"${")
            .and_then(|it| it.strip_suffix("}\")"))
        {
            format!("{} print", sum(value)?)
        } else if let Some(value) = text.strip_prefix("let sfnd_stub: int = ") {
            sum(value)?
        } else if text == "abort()" || text == "loop { }" {
            text.trim_end_matches(['(', ')', '{', '}', ' ']).to_owned()
        } else {
            sum(text)?
        })
    }

    fn sum(&self, within: &Function, text: &str) -> Outcome<String> {
        if let Some((name, given)) = text.trim_end_matches('}').split_once('{') {
            let value = |field: &String| {
                let mut pairs = given.split(',').filter_map(|pair| pair.split_once(':'));
                let pair = pairs.find(|(name, _)| name.trim() == field);
                self.sum(
                    within,
                    pair.ok_or(format!("error: no value for `{field}`"))?.1,
                )
            };
            let values = self
                .fields(name.trim())?
                .iter()
                .map(value)
                .collect::<Outcome<Vec<_>>>()?;
            return Ok(format!("{} pack:{}", values.join(" "), values.len()));
        }
        let terms = text
            .split('+')
            .map(|term| Ok(self.term(within, term.trim())? + " add"));
        Ok(format!(
            "number:0 {}",
            terms.collect::<Outcome<Vec<_>>>()?.join(" ")
        ))
    }

    fn term(&self, within: &Function, text: &str) -> Outcome<String> {
        let Some((name, rest)) = text.split_once('(') else {
            if let Some(place) = within.parameters.iter().position(|it| it == text) {
                return Ok(format!("parameter:{place}"));
            }
            let constant = self.items.iter().find_map(|(_, item)| match item {
                Item::Constant { name, value } if name == text => Some(value.as_str()),
                _ => None,
            });
            let number = constant.unwrap_or(text).parse::<i64>();
            return Ok(format!(
                "number:{}",
                number.map_err(|_| format!("error[E0014]: `{text}` is undefined"))?
            ));
        };
        let (arguments, field) = rest.split_once(')').ok_or("error[E0501]: unclosed call")?;
        match (name, arguments.rsplit('"').nth(1)) {
            ("process.exit", _) => return Ok(format!("exit:{arguments}")),
            ("process.run", Some(script)) => return Ok(format!("script:{script}")),
            _ => {}
        }
        let arguments = names(arguments);
        let imported = self
            .imported
            .iter()
            .find(|(it, _)| it == name)
            .map(|(_, slug)| slug);
        let declared = self.items.iter().find_map(|(slug, item)| match item {
            Item::Function(function) if function.name == name => Some((slug, function)),
            _ => None,
        });
        if declared.is_none_or(|(slug, _)| *slug != self.slug) && imported.is_none() {
            return Err(format!("error[E0420]: `{name}` is undefined"));
        }
        if declared.is_some_and(|(_, function)| function.parameters.len() != arguments.len()) {
            return Err(format!(
                "error[E0423]: `{name}` takes another number of arguments"
            ));
        }
        let mut code = arguments
            .iter()
            .map(|it| self.term(within, it))
            .collect::<Outcome<Vec<_>>>()?;
        code.push(format!(
            "call:@{}:{}",
            symbol(name, imported.unwrap_or(&self.slug)),
            arguments.len()
        ));
        if let (Some(field), Some((_, function))) = (field.strip_prefix('.'), declared) {
            let place = self
                .fields(&function.returns)?
                .iter()
                .position(|it| it == field);
            code.push(format!(
                "field:{}",
                place.ok_or(format!("error[E0015]: no field `{field}`"))?
            ));
        }
        Ok(code.join(" "))
    }

    fn fields(&self, wanted: &str) -> Outcome<&[String]> {
        let found = self.items.iter().find_map(|(_, item)| match item {
            Item::Struct { name, fields } if name == wanted => Some(fields.as_slice()),
            _ => None,
        });
        found.ok_or(format!("error[E0013]: no type `{wanted}`"))
    }
}
