//! Declarations that already have the new name, where two cannot share one.

use sfnd_semantics::{LocalKind, Ty, builtins};

use crate::file::File;
use crate::names::{Meaning, Name};
use crate::{Refusal, RefusalKind, Role};

/// `renamed` are the names of the file that would change.
pub(super) fn first<'a>(file: &File<'a>, renamed: &[&Name<'a>], new_name: &str) -> Option<Refusal> {
    let declares = |it: &Name| it.role == Role::Declaration || it.binds_top_level();
    let holders = Vec::from_iter(
        file.names()
            .iter()
            .filter(|it| it.text == new_name && declares(it)),
    );
    renamed.iter().filter(|it| declares(it)).find_map(|name| {
        let is_type_parameter = matches!(name.meaning, Meaning::Local(id)
            if matches!(file.semantics[id].kind, LocalKind::TypeParameter));
        let is_builtin = Ty::primitive(new_name).is_some()
            || builtins::is_ambient(file.semantics.model.program, new_name);
        if is_builtin && (name.binds_top_level() || is_type_parameter) {
            let message = format!("`{new_name}` is a name of the language or its runtime");
            return Some(Refusal::new(RefusalKind::Conflict, message));
        }
        let holder = holders.iter().find(|it| share_scope(file, name, it))?;
        let message = format!("there is already a `{new_name}` beside `{}`", name.text);
        Some(Refusal::new(RefusalKind::Conflict, message).at([file.location(holder.span)]))
    })
}

fn share_scope<'a>(file: &File<'a>, one: &Name<'a>, other: &Name<'a>) -> bool {
    match (one.meaning, other.meaning) {
        (Meaning::Local(one), Meaning::Local(other)) => {
            let (one, other) = (file.semantics[one].scope, file.semantics[other].scope);
            one.start <= other.end && other.start <= one.end
        }
        (Meaning::Member(one), Meaning::Member(other)) => one.owner == other.owner,
        _ => one.binds_top_level() && other.binds_top_level(),
    }
}
