//! Derives the editions that are part of this crate's keys.

fn main() -> std::io::Result<()> {
    sfnd_edition::of_files(
        "PROCESS_EDITION",
        &["src/recipe.rs", "src/tools/command.rs"],
    )?;
    sfnd_edition::of_files("IR_EDITION", &["src/ir.rs", "src/bytes.rs"])?;
    sfnd_edition::of_crate("TOOLCHAIN_EDITION", &["sfnd-relay", "sfnd-runner"])
}
