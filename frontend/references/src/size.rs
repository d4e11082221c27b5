//! About how much memory a module's references hold.

use crate::References;

impl References {
    /// Names that are too long to lie inline are left out.
    pub fn heap_size(&self) -> usize {
        let of_names = (self.names.iter()).map(|it| held(&it.respellings) + held(&it.shadows));
        let of_declarations = self.declarations.iter().map(|it| {
            held(&it.signature) + held(&it.body) + held(&it.methods) + held(&it.defaults)
        });
        let of_traces = self.traces.iter().map(|it| held(&it.operations));
        let extents = self.outline.extents.iter();
        let of_extents =
            extents.map(|it| held(&it.bodies) + held(&it.outer_words) + held(&it.inner_words));
        of_names
            .chain(of_extents)
            .chain(self.outline.lists.iter().map(|it| held(&it.entries)))
            .chain(of_declarations)
            .chain(of_traces)
            .sum::<usize>()
            + held(&self.names)
            + held(&self.imports)
            + held(&self.declarations)
            + held(&self.method_calls)
            + held(&self.asserts)
            + held(&self.traces)
            + held(&self.outline.extents)
            + self.inspection.heap_size()
    }
}

fn held<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}
