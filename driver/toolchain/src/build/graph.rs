//! Which step waits for which, and which goes next.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use sfnd_cache::Blob;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActionId(u32);

/// Each step is in it once, however many others need it.
pub struct Graph<S> {
    nodes: Vec<Node<S>>,
    ids: FxHashMap<S, ActionId>,
    /// By priority, and then in the order added.
    ready: BinaryHeap<(u64, Reverse<ActionId>)>,
}

pub struct Node<S> {
    pub step: S,
    pub needs: Vec<ActionId>,
    /// The microseconds from its start to the end of the longest chain that needs it.
    pub priority: u64,
    /// Its cached outputs were lost, so it must run.
    pub is_redone: bool,
    /// The step that found a need for it in mid-build, and how many needs that one had by then.
    pub cause: Option<(ActionId, usize)>,
    state: State,
    pub users: Vec<ActionId>,
    /// Those to wake when it is done, and how many others it is itself waiting for.
    waiters: Vec<ActionId>,
    awaited: usize,
}

#[derive(PartialEq)]
enum State {
    Pending,
    Running,
    /// It was taken, and waits for something other than a step.
    Parked,
    /// All that needed it were done without it. It is pending again once something waits for it.
    Shelved,
    Done(Vec<Blob>),
    /// It failed, or needs something that did.
    Dropped,
}

impl ActionId {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

impl<S: Copy + Eq + Hash> Graph<S> {
    pub fn new() -> Self {
        Self {
            nodes: Vec::new(),
            ids: FxHashMap::default(),
            ready: BinaryHeap::new(),
        }
    }

    /// Adds a step after all that it needs. Those chains are a few steps long.
    pub fn add(&mut self, step: S, needs_of: &impl Fn(S) -> Vec<S>) -> ActionId {
        if let Some(id) = self.ids.get(&step) {
            return *id;
        }
        let needs = Vec::from_iter(needs_of(step).into_iter().map(|it| self.add(it, needs_of)));
        let id = ActionId(self.nodes.len() as u32);
        for need in &needs {
            self.nodes[need.index()].users.push(id);
        }
        self.nodes.push(Node {
            step,
            needs,
            priority: 0,
            is_redone: false,
            cause: None,
            state: State::Pending,
            users: Vec::new(),
            waiters: Vec::new(),
            awaited: 0,
        });
        self.ids.insert(step, id);
        id
    }

    /// Ranks the steps by critical path, given how many microseconds each takes.
    pub fn start(&mut self, cost: impl Fn(S) -> u64) {
        self.start_from(0, cost);
    }

    /// Gives more needs to a step that has been taken.
    pub fn extend(
        &mut self,
        id: ActionId,
        steps: &[S],
        needs_of: &impl Fn(S) -> Vec<S>,
        cost: impl Fn(S) -> u64,
    ) {
        let (first, cause) = (self.nodes.len(), Some((id, self.get(id).needs.len())));
        let mut known = FxHashSet::from_iter(self.get(id).needs.iter().copied());
        for step in steps {
            let need = self.add(*step, needs_of);
            if known.insert(need) {
                self.nodes[need.index()].users.push(id);
                self.nodes[id.index()].needs.push(need);
            }
        }
        self.nodes[first..]
            .iter_mut()
            .for_each(|it| it.cause = cause);
        self.start_from(first, cost);
    }

    /// Has a step taken again for the sake of another, if it is done.
    pub fn reopen(&mut self, step: S, user: ActionId) {
        if self.is_done(step) {
            self.nodes[self.ids[&step].index()].cause = Some((user, self.get(user).needs.len()));
            self.retry(self.ids[&step]);
        }
    }

    pub fn is_done(&self, step: S) -> bool {
        let state = self.ids.get(&step).map(|id| &self.get(*id).state);
        matches!(state, Some(State::Done(_)))
    }

    /// One that has failed, among a step and all that it still waits for.
    pub fn failed_among(&self, step: S) -> Option<S> {
        let node = self.get(*self.ids.get(&step)?);
        match node.state {
            State::Dropped => Some(step),
            State::Pending | State::Shelved => {
                (node.needs.iter()).find_map(|it| self.failed_among(self.get(*it).step))
            }
            _ => None,
        }
    }

    fn start_from(&mut self, first: usize, cost: impl Fn(S) -> u64) {
        for index in (first..self.nodes.len()).rev() {
            let node = &self.nodes[index];
            let after = node.users.iter().map(|it| self.get(*it).priority).max();
            self.nodes[index].priority = cost(node.step).saturating_add(after.unwrap_or(0));
            self.schedule(ActionId(index as u32));
        }
    }

    pub fn get(&self, id: ActionId) -> &Node<S> {
        &self.nodes[id.index()]
    }

    pub fn id(&self, step: S) -> Option<ActionId> {
        self.ids.get(&step).copied()
    }

    /// Whether it is on its way to being done.
    pub fn is_open(&self, id: ActionId) -> bool {
        let state = &self.get(id).state;
        matches!(state, State::Pending | State::Running | State::Parked)
    }

    pub fn outputs_of(&self, step: S) -> &[Blob] {
        self.ids.get(&step).map_or(&[], |id| self.outputs(*id))
    }

    /// Empty unless it is done.
    pub fn outputs(&self, id: ActionId) -> &[Blob] {
        match &self.get(id).state {
            State::Done(outputs) => outputs,
            _ => &[],
        }
    }

    /// The most urgent step whose needs are all done. The caller must move it on.
    pub fn take_next(&mut self) -> Option<ActionId> {
        while let Some((_, Reverse(id))) = self.ready.pop() {
            if self.get(id).state == State::Pending && !self.await_needs(id) {
                self.nodes[id.index()].state = State::Running;
                return Some(id);
            }
        }
        None
    }

    pub fn complete(&mut self, id: ActionId, outputs: Vec<Blob>) {
        let node = &mut self.nodes[id.index()];
        node.state = State::Done(outputs);
        for waiter in std::mem::take(&mut node.waiters) {
            let node = &mut self.nodes[waiter.index()];
            node.awaited -= 1;
            if node.awaited == 0 {
                self.ready.push((node.priority, Reverse(waiter)));
            }
        }
    }

    /// Puts a step back, to be taken again once its needs are done.
    pub fn retry(&mut self, id: ActionId) {
        if self.get(id).state != State::Dropped {
            self.nodes[id.index()].state = State::Pending;
            self.schedule(id);
        }
    }

    pub fn park(&mut self, id: ActionId) {
        self.nodes[id.index()].state = State::Parked;
    }

    /// Takes a parked step again. False if it has moved on, or must now wait for a need.
    pub fn resume(&mut self, id: ActionId) -> bool {
        if self.get(id).state != State::Parked {
            return false;
        }
        let must_wait = self.await_needs(id);
        self.nodes[id.index()].state = if must_wait {
            State::Pending
        } else {
            State::Running
        };
        !must_wait
    }

    /// Sets aside every step that is needed only by way of steps that are done.
    pub fn shelve_unwanted(&mut self) {
        let ids = (0..self.nodes.len() as u32).map(ActionId);
        let mut is_wanted = vec![false; self.nodes.len()];
        let mut pending = Vec::from_iter(ids.clone().filter(|it| self.get(*it).users.is_empty()));
        while let Some(id) = pending.pop() {
            let is_done = matches!(self.get(id).state, State::Done(_));
            if !is_done && !std::mem::replace(&mut is_wanted[id.index()], true) {
                pending.extend(&self.get(id).needs);
            }
        }
        for id in ids.filter(|it| !is_wanted[it.index()]) {
            if self.is_open(id) {
                self.nodes[id.index()].state = State::Shelved;
            }
        }
    }

    /// Makes a step wait until one of its inputs has been made anew. False if that was tried before.
    pub fn redo(&mut self, id: ActionId, lost: Blob) -> bool {
        let mut needs = self.get(id).needs.iter().copied();
        let maker = needs.find(|need| self.outputs(*need).contains(&lost));
        let Some(maker) = maker.filter(|it| !self.get(*it).is_redone) else {
            return false;
        };
        self.nodes[maker.index()].is_redone = true;
        self.retry(maker);
        self.retry(id);
        true
    }

    /// Drops a step and all that waits for it, which it returns.
    pub fn fail(&mut self, id: ActionId) -> Vec<S> {
        let (mut failed, mut pending) = (Vec::new(), vec![id]);
        while let Some(next) = pending.pop() {
            let state = &self.get(next).state;
            if next == id || matches!(state, State::Pending | State::Parked | State::Shelved) {
                self.nodes[next.index()].state = State::Dropped;
                failed.push(self.get(next).step);
                pending.extend(&self.get(next).users);
            }
        }
        failed
    }

    /// It is done, or dropped.
    pub fn is_settled(&self, id: ActionId) -> bool {
        !self.is_open(id)
    }

    /// A step and all that it needs, however far down, that are not done. In the order added.
    pub fn undone_from(&self, step: S) -> Vec<ActionId> {
        let (mut found, mut pending) = (
            BTreeSet::new(),
            Vec::from_iter(self.ids.get(&step).copied()),
        );
        while let Some(id) = pending.pop() {
            if !matches!(self.get(id).state, State::Done(_)) && found.insert(id) {
                pending.extend(&self.get(id).needs);
            }
        }
        Vec::from_iter(found)
    }

    fn schedule(&mut self, id: ActionId) {
        if !self.await_needs(id) {
            self.ready.push((self.get(id).priority, Reverse(id)));
        }
    }

    /// Whether it has any to wait for.
    fn await_needs(&mut self, id: ActionId) -> bool {
        for place in 0..self.get(id).needs.len() {
            let need = self.get(id).needs[place];
            if self.get(need).state == State::Shelved {
                self.retry(need);
            }
            let need = need.index();
            if !matches!(self.nodes[need].state, State::Done(_)) {
                self.nodes[need].waiters.push(id);
                self.nodes[id.index()].awaited += 1;
            }
        }
        self.get(id).awaited > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `A` needs `a` and `s`; `B` needs `b` and `s`. `B` takes longest.
    fn graph() -> Graph<char> {
        let needs = |step: char| match step.is_uppercase() {
            true => vec![step.to_ascii_lowercase(), 's'],
            false => Vec::new(),
        };
        let mut graph = Graph::new();
        graph.add('A', &needs);
        graph.add('B', &needs);
        graph.start(|step| if step == 'B' { 100 } else { 1 });
        graph
    }

    fn drain(graph: &mut Graph<char>) -> String {
        let run = || {
            let id = graph.take_next()?;
            let step = graph.get(id).step;
            graph.complete(id, vec![Blob::of(&[step as u8])]);
            Some(step)
        };
        std::iter::from_fn(run).collect()
    }

    #[test]
    fn the_longest_chain_goes_first_and_a_shared_step_runs_once() {
        assert_eq!(drain(&mut graph()), "sbBaA");
    }

    #[test]
    fn a_failure_stops_only_what_it_dooms() {
        let mut graph = graph();
        assert_eq!(graph.fail(graph.ids[&'b']), ['b', 'B']);
        assert_eq!(drain(&mut graph), "saA");
    }

    #[test]
    fn a_step_can_find_more_needs_and_have_one_done_again() {
        let mut graph = graph();
        assert_eq!(drain(&mut graph), "sbBaA");
        graph.reopen('A', graph.ids[&'B']);
        let id = graph.take_next().unwrap();
        graph.reopen('s', id);
        graph.extend(id, &['x', 's'], &|_| Vec::new(), |_| 1);
        graph.retry(id);
        assert_eq!(drain(&mut graph), "sxA");
    }

    #[test]
    fn what_only_a_step_that_is_done_early_needs_starts_only_if_it_is_needed_again() {
        let mut graph = graph();
        let (a, b) = (graph.ids[&'A'], graph.ids[&'B']);
        graph.complete(b, Vec::new());
        graph.shelve_unwanted();
        assert_eq!(drain(&mut graph), "saA");
        graph.reopen('B', a);
        assert_eq!(drain(&mut graph), "bB");
    }

    #[test]
    fn a_lost_output_is_made_again_before_any_user_goes_on() {
        let mut graph = graph();
        for step in *b"sb" {
            let id = graph.take_next().unwrap();
            graph.complete(id, vec![Blob::of(&[step])]);
        }
        let user = graph.take_next().unwrap();
        assert!(graph.redo(user, Blob::of(b"s")));
        assert_eq!(drain(&mut graph), "sBaA");
    }
}
