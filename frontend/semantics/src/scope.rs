//! Nested lexical scopes as one stack, with constant-time look-up.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Bindings are known by their height on the stack, so an outer one has a smaller index.
pub struct Scope<K, T> {
    stack: Vec<Entry<K, T>>,
    innermost: FxHashMap<K, usize>,
}

struct Entry<K, T> {
    key: K,
    shadowed: Option<usize>,
    binding: T,
}

impl<K, T> Default for Scope<K, T> {
    fn default() -> Self {
        Scope {
            stack: Vec::new(),
            innermost: FxHashMap::default(),
        }
    }
}

impl<K: Copy + Eq + Hash, T> Scope<K, T> {
    pub fn height(&self) -> usize {
        self.stack.len()
    }

    pub fn bind(&mut self, key: K, binding: T) {
        let shadowed = self.innermost.insert(key, self.stack.len());
        self.stack.push(Entry {
            key,
            shadowed,
            binding,
        });
    }

    pub fn find(&self, key: K) -> Option<usize> {
        self.innermost.get(&key).copied()
    }

    pub fn get(&self, key: K) -> Option<&T> {
        Some(&self[self.find(key)?])
    }

    /// Whether `key` was bound since the stack had this height.
    pub(crate) fn is_bound_above(&self, height: usize, key: K) -> bool {
        self.find(key).is_some_and(|index| index >= height)
    }

    pub fn unwind_to(&mut self, height: usize) {
        for entry in self.stack.drain(height..).rev() {
            match entry.shadowed {
                Some(outer) => self.innermost.insert(entry.key, outer),
                None => self.innermost.remove(&entry.key),
            };
        }
    }
}

impl<K, T> std::ops::Index<usize> for Scope<K, T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.stack[index].binding
    }
}

impl<K, T> std::ops::IndexMut<usize> for Scope<K, T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.stack[index].binding
    }
}
