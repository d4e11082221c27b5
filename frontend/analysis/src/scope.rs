//! Nested lexical scopes as one stack, with constant-time look-up.

use rustc_hash::FxHashMap;

/// Bindings are known by their height on the stack, so an outer one has a smaller index.
pub(crate) struct Scope<'a, T> {
    stack: Vec<Entry<'a, T>>,
    innermost: FxHashMap<&'a str, usize>,
}

struct Entry<'a, T> {
    name: &'a str,
    shadowed: Option<usize>,
    binding: T,
}

impl<'a, T> Scope<'a, T> {
    pub fn new() -> Self {
        Scope {
            stack: Vec::new(),
            innermost: FxHashMap::default(),
        }
    }

    pub fn height(&self) -> usize {
        self.stack.len()
    }

    pub fn bind(&mut self, name: &'a str, binding: T) {
        let shadowed = self.innermost.insert(name, self.stack.len());
        self.stack.push(Entry {
            name,
            shadowed,
            binding,
        });
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.innermost.get(name).copied()
    }

    /// Whether `name` was bound since the stack had this height.
    pub fn is_bound_above(&self, height: usize, name: &str) -> bool {
        self.find(name).is_some_and(|index| index >= height)
    }

    pub fn name(&self, index: usize) -> &'a str {
        self.stack[index].name
    }

    /// Innermost first.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.stack.iter().rev().map(|entry| entry.name)
    }

    pub fn unwind_to(&mut self, height: usize) {
        for entry in self.stack.drain(height..).rev() {
            match entry.shadowed {
                Some(outer) => self.innermost.insert(entry.name, outer),
                None => self.innermost.remove(entry.name),
            };
        }
    }
}

impl<T> std::ops::Index<usize> for Scope<'_, T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.stack[index].binding
    }
}

impl<T> std::ops::IndexMut<usize> for Scope<'_, T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.stack[index].binding
    }
}
