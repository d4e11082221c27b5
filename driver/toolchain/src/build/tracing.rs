//! The actions that ran, as the graph that `--trace` writes.

use rustc_hash::FxHashSet;
use sfnd_cache::Digest;
use sfnd_runner::GraphNode;

use super::{ActionId, Build};
use crate::recipe::{Content, Recipe};

impl Build<'_> {
    /// All but its time and its output, which are known only once it has run.
    pub(super) fn graph_node(&self, id: ActionId, recipe: &Recipe) -> GraphNode {
        let (node, ingredients) = (self.graph.get(id), recipe.ingredients());
        let digests = &ingredients[ingredients.len() - recipe.inputs.len()..];
        let inputs = recipe
            .inputs
            .iter()
            .zip(digests)
            .map(|(input, (_, digest))| {
                let size = match &input.content {
                    Content::Text(_, text) => text.len() as u64,
                    Content::Blob(blob) => blob.size,
                    Content::Ir(_, blob, _, text) => blob.size + text.len() as u64,
                };
                let Digest([a, b, c, d, ..]) = *digest;
                (u32::from_le_bytes([a, b, c, d]), size)
            });
        let (action, is_portable) = (self.describe(node.step), self.is_portable(recipe));
        GraphNode {
            id: id.index(),
            category: action.category.to_owned(),
            name: action.name,
            needs: self.actions_before(id),
            priority: node.priority,
            microseconds: 0,
            is_portable,
            inputs: inputs.filter(|_| is_portable).collect(),
            output_bytes: 0,
        }
    }

    /// The nearest actions that it had to wait for: through the steps that ran nothing, and through
    /// those that only then found a need for it.
    fn actions_before(&self, id: ActionId) -> Vec<usize> {
        let mut pending = self.graph.get(id).needs.clone();
        let (mut next, mut causes) = (self.graph.get(id).cause, FxHashSet::default());
        while let Some((cause, needs)) = next.filter(|(cause, _)| causes.insert(*cause)) {
            pending.extend(&self.graph.get(cause).needs[..needs]);
            next = self.graph.get(cause).cause;
        }
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(need) = pending.pop() {
            match self.traced.contains(&need) {
                _ if !seen.insert(need) => {}
                true => found.push(need.index()),
                false => pending.extend(&self.graph.get(need).needs),
            }
        }
        found
    }
}
