//! Further views for one query, which an editor's question needs for each thing that it keeps.

use sfnd_resolve::{AbsolutePath, Digest};

use super::{Texts, View};

impl<'a> View<'a> {
    /// With the same unsaved texts, and nothing seen yet.
    pub fn anew(&self, texts: Texts) -> View<'a> {
        View {
            unsaved: self.unsaved.clone(),
            ..View::new(self.store, &[], self.cancellation, texts)
        }
    }

    /// For a view that has seen nothing yet.
    pub fn with_unsaved(mut self, texts: &'a [(AbsolutePath, String)]) -> Self {
        let texts = texts.iter().map(|it| (it.0.to_string(), it.1.as_str()));
        self.unsaved.extend(texts);
        self
    }

    /// Each as it was given, and with the links in its directory resolved.
    pub fn unsaved_paths(&self) -> impl Iterator<Item = &str> {
        self.unsaved.keys().map(String::as_str)
    }

    pub fn unsaved_text(&self, path: &str) -> Option<&'a str> {
        self.unsaved.get(path).copied()
    }

    /// Of the bytes that [`text`](Self::text) gives the text of.
    pub fn digest(&self, path: &str) -> Option<Digest> {
        let of_buffer = (self.unsaved_text(path)).map(|it| Digest::of_bytes(it.as_bytes()));
        let as_read = || self.seen(path)?.digest.get().copied();
        (of_buffer.or_else(as_read)).or_else(|| self.earlier?.digest(path))
    }
}
