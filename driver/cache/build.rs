//! Derives the editions that are part of this crate's keys.

fn main() -> std::io::Result<()> {
    sfnd_edition::of_files("ENTRY_EDITION", &["src/entry.rs"])?;
    sfnd_edition::of_crate("CACHE_EDITION", &[])
}
