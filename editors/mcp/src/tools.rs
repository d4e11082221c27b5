//! The tools, and how their arguments become those of a command.

use rmcp::model::{self, ToolAnnotations};
use serde_json::{Map, Value, json};

pub struct Tool {
    /// Also the command's.
    pub name: &'static str,
    description: &'static str,
    pub flags: &'static [&'static str],
    parameters: &'static [Parameter],
    /// The field that gathers the command's lines, if it prints several.
    pub list: Option<&'static str>,
}

struct Parameter {
    name: &'static str,
    description: &'static str,
    is_list: bool,
}

const SYMBOL: Parameter = Parameter {
    name: "symbol",
    description: "FILE:LINE:COLUMN; a NAME or TYPE.MEMBER that the workspace declares once; or FILE:NAME",
    is_list: false,
};

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "check",
        description: "Finds errors and warnings in Sailfin files, with their places and suggested fixes.",
        flags: &["--allow-bare-assert"],
        parameters: &[Parameter {
            name: "paths",
            description: "Files or directories; \".\" for the whole workspace",
            is_list: true,
        }],
        list: None,
    },
    Tool {
        name: "definition",
        description: "Finds where a symbol is declared, through aliases and re-exports, with its signature.",
        flags: &[],
        parameters: &[SYMBOL],
        list: Some("definitions"),
    },
    Tool {
        name: "references",
        description: "Lists every name that means a symbol, and no other of the same spelling.",
        flags: &[],
        parameters: &[SYMBOL],
        list: Some("references"),
    },
    Tool {
        name: "rename",
        description: "Gives the edits that rename a symbol in every file, or refuses a clash. It writes \
            nothing: replace each edit's bytes from column up to end_column, the last edit first.",
        flags: &["--diff"],
        parameters: &[
            SYMBOL,
            Parameter {
                name: "new_name",
                description: "Letters, digits and _",
                is_list: false,
            },
        ],
        list: Some("files"),
    },
    Tool {
        name: "effects",
        description: "Shows the chain of calls by which a function needs each effect, such as io.",
        flags: &[],
        parameters: &[SYMBOL],
        list: None,
    },
    Tool {
        name: "interface",
        description: "Gives modules' imports and declarations without their bodies: less to read than the files.",
        flags: &[],
        parameters: &[Parameter {
            name: "files",
            description: "Paths of .sfn files",
            is_list: true,
        }],
        list: Some("modules"),
    },
];

impl Tool {
    pub fn describe(&self) -> model::Tool {
        let properties = self
            .parameters
            .iter()
            .map(|it| (it.name.to_owned(), it.schema()));
        let schema = [
            ("type", "object".into()),
            ("properties", Value::Object(properties.collect())),
            (
                "required",
                self.parameters.iter().map(|it| it.name).collect(),
            ),
        ];
        let schema = Map::from_iter(schema.map(|(key, value)| (key.to_owned(), value)));
        model::Tool::new(self.name, self.description, schema)
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
    }

    pub fn operands<'a>(&self, arguments: &'a Map<String, Value>) -> Result<Vec<&'a str>, String> {
        let mut operands = Vec::new();
        for Parameter { name, is_list, .. } in self.parameters {
            let given = arguments.get(*name).unwrap_or(&Value::Null);
            let strings = match given {
                Value::Array(list) if *is_list => list.iter().map(Value::as_str).collect(),
                _ => given.as_str().map(|it| vec![it]),
            };
            let wanted = if *is_list {
                "a list of strings"
            } else {
                "a string"
            };
            operands.extend(strings.ok_or_else(|| format!("`{name}` must be {wanted}"))?);
        }
        Ok(operands)
    }
}

impl Parameter {
    fn schema(&self) -> Value {
        let description = self.description;
        match self.is_list {
            true => {
                json!({ "type": "array", "items": { "type": "string" }, "description": description })
            }
            false => json!({ "type": "string", "description": description }),
        }
    }
}
