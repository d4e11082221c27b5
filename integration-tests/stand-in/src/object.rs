//! An object: an ELF file with a symbol table and no code, and then the text that stands for code.

const TEXT_FOLLOWS: &str = "\nstand-in object\n";
const HEADER: u64 = 64;
const SYMBOL: u64 = 24;

pub fn write(text: &str) -> Vec<u8> {
    let defined = text
        .lines()
        .filter_map(|it| it.strip_prefix("define void @")?.split('(').next());
    let (mut names, mut symbols) = (vec![0], vec![0; SYMBOL as usize]);
    for name in defined {
        // A global function in the first section.
        symbols.extend(fields(&[
            (names.len() as u64, 4),
            (0x12, 2),
            (1, 2),
            (0, 8),
            (0, 8),
        ]));
        names.extend(name.bytes().chain([0]));
    }
    let section = |kind, offset, size: usize, link, entry| {
        let place = fields(&[
            (0, 4),
            (kind, 4),
            (0, 8),
            (0, 8),
            (offset, 8),
            (size as u64, 8),
        ]);
        [place, fields(&[(link, 4), (1, 4), (1, 8), (entry, 8)])].concat()
    };
    let start = 5 * HEADER;
    [
        b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec(),
        fields(&[(1, 2), (62, 2), (1, 4), (0, 8), (0, 8), (HEADER, 8), (0, 4)]),
        fields(&[(HEADER, 2), (0, 2), (0, 2), (HEADER, 2), (4, 2), (3, 2)]),
        vec![0; HEADER as usize],
        section(1, start, 0, 0, 0),
        section(2, start, symbols.len(), 3, SYMBOL),
        section(3, start + symbols.len() as u64, names.len(), 0, 0),
        symbols,
        names,
        [TEXT_FOLLOWS, text].concat().into_bytes(),
    ]
    .concat()
}

/// A start file is all text.
pub fn text(object: String) -> String {
    let text = object.split_once(TEXT_FOLLOWS).map(|it| it.1.to_owned());
    text.unwrap_or(object)
}

/// Each is a value and its width in bytes.
fn fields(fields: &[(u64, usize)]) -> Vec<u8> {
    let bytes = |&(value, width): &(u64, usize)| value.to_le_bytes().into_iter().take(width);
    fields.iter().flat_map(bytes).collect()
}
