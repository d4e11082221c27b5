//! What `sfnd-ide` needs besides the graph, from one query's view.

use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use sfnd_ide::{Words, Workspace};
use sfnd_protocol::Purpose;
use sfnd_resolve::{AbsolutePath, Digest, Node, Prelude};

use super::reach::Editable;
use super::text::{BYTE_ORDER_MARK, Text};
use crate::host::{Stat, stat};
use crate::parallel;
use crate::questions::Context;
use crate::questions::survey::{Empty, Survey};

pub struct Host<'a> {
    context: Context<'a>,
    survey: &'a Survey<'a>,
    editable: &'a Editable<'a>,
    texts: DashMap<Box<str>, Option<Arc<String>>, FxBuildHasher>,
}

impl<'a> Host<'a> {
    pub fn new(context: Context<'a>, survey: &'a Survey<'a>, editable: &'a Editable<'a>) -> Self {
        Self {
            context,
            survey,
            editable,
            texts: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 4),
        }
    }

    /// Empty if it has changed since it was parsed, in which case the answer is dropped.
    pub fn indexed_text(&self, path: &str) -> Text {
        indexed_text(self.survey, path, sfnd_ide::Host::text(self, path))
    }

    /// Of the bytes that a file was parsed from.
    pub fn digest(&self, path: &str) -> Option<Digest> {
        self.survey.view.digest(path)
    }
}

pub fn indexed_text(survey: &Survey, path: &str, text: Option<Arc<String>>) -> Text {
    let (view, text) = (survey.view, text.unwrap_or_default());
    let has_mark = match view.unsaved_text(path) {
        Some(unsaved) => unsaved.starts_with(BYTE_ORDER_MARK),
        None => file_length(path) == Some((BYTE_ORDER_MARK.len() + text.len()) as u64),
    };
    Text::new(text, has_mark)
}

/// On the disk, as it is now.
pub fn file_length(path: &str) -> Option<u64> {
    match stat(path) {
        Ok(Stat::File(stamp)) => Some(stamp.size),
        _ => None,
    }
}

impl sfnd_ide::Host for Host<'_> {
    fn text(&self, path: &str) -> Option<Arc<String>> {
        let known = self.texts.get(path).map(|it| it.clone());
        known.unwrap_or_else(|| {
            let text = self.survey.view.text(path);
            self.texts.entry(path.into()).or_insert(text).clone()
        })
    }

    fn words(&self, node: &Node) -> Option<Arc<Words>> {
        let (view, digest) = (self.survey.view, node.source.as_ref().ok()?.digest);
        let (store, path) = (view.store, node.path.as_shared());
        let kept = store.words.get(path, store.tick());
        if let Some((_, words)) = kept.filter(|it| it.0 == digest) {
            return Some(words);
        }
        let words = Arc::new(Words::of(&view.text(path)?));
        let weight = words.weight() + path.len();
        (store.words).insert(path.clone(), (digest, words.clone()), weight, store.tick());
        Some(words)
    }

    fn prelude(&self, workspace: &sfnd_resolve::Workspace) -> Option<&Prelude> {
        self.survey.prelude(workspace)
    }

    fn is_editable(&self, path: &str) -> bool {
        self.editable.holds(path)
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        let view = self.survey.view;
        // The answer of a cancelled query is dropped.
        parallel::map(&Vec::from_iter(0..count), |index| {
            if !view.is_cancelled() {
                work(*index);
            }
        });
    }

    fn with_texts(
        &self,
        texts: &[(AbsolutePath, String)],
        entries: &[AbsolutePath],
        then: &mut dyn FnMut(&Workspace),
    ) {
        let view = self
            .survey
            .view
            .anew(crate::view::Texts::Read)
            .with_unsaved(texts);
        let context = Context::new(&view, self.context.environment);
        let paths = Vec::from_iter(entries.iter().map(|it| it.to_string()));
        let survey = Survey::new(context, Purpose::Check, &paths, Empty::IsFine);
        let (entries, host) = (
            Vec::from_iter(survey.entries()),
            Host::new(context, &survey, self.editable),
        );
        then(&Workspace::new(&survey.graph, &entries, &host));
    }
}
