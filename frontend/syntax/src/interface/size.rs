//! How much heap an outline holds, for the daemon's memory budget.

use super::*;

impl Outline {
    /// Bytes held on the heap, not counting the allocator's own overhead.
    pub fn heap_size(&self) -> usize {
        self.interface.heap_size() + self.spans.heap_size()
    }
}

impl Interface {
    pub fn heap_size(&self) -> usize {
        let import = |it: &Import| name(&it.specifier) + list(&it.names, imported_name);
        list(&self.imports, import)
            + list(&self.exports, imported_name)
            + list(&self.declarations, declaration)
            + list(&self.doubtful_words, name)
    }
}

impl OutlineSpans {
    pub fn heap_size(&self) -> usize {
        list(&self.imports, |import| size_of_val(&*import.names))
            + size_of_val(&*self.exports)
            + size_of_val(&*self.declarations)
    }
}

impl Declaration {
    pub fn heap_size(&self) -> usize {
        declaration(self)
    }
}

fn list<T>(items: &[T], each: impl Fn(&T) -> usize) -> usize {
    size_of_val(items) + items.iter().map(each).sum::<usize>()
}

fn name(name: &Name) -> usize {
    const REFERENCE_COUNTS: usize = 2 * size_of::<usize>();
    if name.is_heap_allocated() {
        name.len() + REFERENCE_COUNTS
    } else {
        0
    }
}

fn imported_name(it: &ImportedName) -> usize {
    name(&it.name) + it.alias.as_ref().map_or(0, name)
}

fn ty(it: &Type) -> usize {
    let mut size = match it {
        Type::Named { name: text, .. } | Type::Malformed(text) => name(text),
        Type::Function(function) => list(&function.effects, name),
        Type::Record(fields) => fields
            .iter()
            .map(|(field, _)| size_of::<Name>() + name(field))
            .sum(),
        _ => 0,
    };
    it.for_each_child(|child| size += size_of::<Type>() + ty(child));
    size
}

fn field(it: &Field) -> usize {
    name(&it.name) + ty(&it.ty)
}

fn type_parameter(it: &TypeParameter) -> usize {
    name(&it.name) + list(&it.bounds, ty)
}

fn parameters_and_return(it: &Signature) -> usize {
    let parameter = |it: &Parameter| name(&it.name) + it.ty.as_ref().map_or(0, ty);
    list(&it.parameters, parameter) + it.return_type.as_ref().map_or(0, ty)
}

fn method(it: &Method) -> usize {
    name(&it.name)
        + list(&it.decorators, name)
        + list(&it.signature.type_parameters, type_parameter)
        + list(&it.signature.effects, name)
        + parameters_and_return(&it.signature)
}

fn declaration(it: &Declaration) -> usize {
    let particular = match &it.kind {
        DeclarationKind::Function(signature) | DeclarationKind::ExternFunction(signature) => {
            parameters_and_return(signature)
        }
        DeclarationKind::Global(variable) | DeclarationKind::ExternVariable(variable) => variable
            .ty
            .iter()
            .chain(&variable.literal_type)
            .map(ty)
            .sum(),
        DeclarationKind::Struct {
            implements, fields, ..
        } => list(implements, ty) + list(fields, field),
        DeclarationKind::Enum { variants, .. } => list(variants, |variant| {
            name(&variant.name) + list(&variant.fields, field)
        }),
        DeclarationKind::Alias { target, .. } => ty(target),
        DeclarationKind::Interface { .. }
        | DeclarationKind::Test { .. }
        | DeclarationKind::Hook { .. } => 0,
    };
    particular
        + name(&it.name)
        + list(&it.decorators, name)
        + list(it.type_parameters(), type_parameter)
        + list(it.effects(), name)
        + list(it.methods(), method)
}
