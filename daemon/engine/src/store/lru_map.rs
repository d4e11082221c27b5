//! A concurrent map that knows what it weighs and what was used last.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

/// Values are cloned out, so no lock is held past a call. They should be cheap to clone.
pub struct LruMap<K, V> {
    items: DashMap<K, Item<V>, FxBuildHasher>,
    added_weight: AtomicU64,
    /// Of all the items that have been replaced, removed or evicted.
    departed_weight: AtomicU64,
}

struct Item<V> {
    value: V,
    weight: u64,
    used: AtomicU64,
}

/// What eviction needs of a map, whatever it holds.
pub trait Evictable {
    fn weight(&self) -> u64;

    /// When each item was last used, and its weight.
    fn uses(&self) -> Vec<(u64, u64)>;

    /// Returns how many items went.
    fn evict_until(&self, time: u64) -> usize;
}

impl<K: Hash + Eq, V: Clone> LruMap<K, V> {
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q, now: u64) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let item = self.items.get(key)?;
        item.used.store(now, Relaxed);
        Some(item.value.clone())
    }

    /// Of all who ask at once, each gets the same value. It weighs nothing until inserted.
    pub fn get_or_default(&self, key: &K, now: u64) -> V
    where
        K: Clone,
        V: Default,
    {
        self.get(key, now).unwrap_or_else(|| {
            let used = AtomicU64::new(now);
            let item = Item {
                value: V::default(),
                weight: 0,
                used,
            };
            self.items.entry(key.clone()).or_insert(item).value.clone()
        })
    }

    pub fn insert(&self, key: K, value: V, heap_bytes: usize, now: u64) {
        let weight = (heap_bytes + 2 * size_of::<(K, Item<V>)>()) as u64;
        let used = AtomicU64::new(now);
        self.added_weight.fetch_add(weight, Relaxed);
        if let Some(old) = self.items.insert(
            key,
            Item {
                value,
                weight,
                used,
            },
        ) {
            self.departed_weight.fetch_add(old.weight, Relaxed);
        }
    }

    pub fn remove<Q: Hash + Eq + ?Sized>(&self, key: &Q)
    where
        K: Borrow<Q>,
    {
        if let Some((_, old)) = self.items.remove(key) {
            self.departed_weight.fetch_add(old.weight, Relaxed);
        }
    }

    pub fn departed_weight(&self) -> u64 {
        self.departed_weight.load(Relaxed)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// A copy of every item, the most recently used first.
    pub fn contents(&self) -> Vec<(K, V)>
    where
        K: Clone,
    {
        let mut items: Vec<_> = (self.items.iter())
            .map(|item| {
                (
                    item.used.load(Relaxed),
                    item.key().clone(),
                    item.value.clone(),
                )
            })
            .collect();
        items.sort_by_key(|item| std::cmp::Reverse(item.0));
        items
            .into_iter()
            .map(|(_, key, value)| (key, value))
            .collect()
    }
}

impl<K: Hash + Eq, V> Evictable for LruMap<K, V> {
    fn weight(&self) -> u64 {
        let departed = self.departed_weight.load(Relaxed);
        self.added_weight.load(Relaxed).saturating_sub(departed)
    }

    fn uses(&self) -> Vec<(u64, u64)> {
        self.items
            .iter()
            .map(|item| (item.used.load(Relaxed), item.weight))
            .collect()
    }

    fn evict_until(&self, time: u64) -> usize {
        let mut evicted = 0;
        self.items.retain(|_, item| {
            let stays = item.used.load(Relaxed) > time;
            if !stays {
                self.departed_weight.fetch_add(item.weight, Relaxed);
                evicted += 1;
            }
            stays
        });
        evicted
    }
}

impl<K: Hash + Eq, V> Default for LruMap<K, V> {
    fn default() -> Self {
        Self {
            items: DashMap::with_hasher_and_shard_amount(FxBuildHasher, super::SHARDS),
            added_weight: AtomicU64::new(0),
            departed_weight: AtomicU64::new(0),
        }
    }
}

/// If the maps weigh more than `budget`, drops the least recently used quarter of it too, so
/// that the next query does not have to sort again.
pub fn evict(maps: &[&dyn Evictable], budget: u64) -> usize {
    let weight: u64 = maps.iter().map(|map| map.weight()).sum();
    if weight <= budget {
        return 0;
    }
    let mut uses: Vec<_> = maps.iter().flat_map(|map| map.uses()).collect();
    uses.sort_unstable();
    let mut excess = weight - budget / 4 * 3;
    let last = uses.iter().find(|(_, weight)| {
        excess = excess.saturating_sub(*weight);
        excess == 0
    });
    let time = last.map_or(u64::MAX, |(used, _)| *used);
    maps.iter().map(|map| map.evict_until(time)).sum()
}
