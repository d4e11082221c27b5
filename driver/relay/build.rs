//! Derives the edition by which each side knows that the other is of the same build.

fn main() -> std::io::Result<()> {
    sfnd_edition::of_crate("RELAY_EDITION", &[])
}
