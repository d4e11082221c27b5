//! Types, lists and constants, as LLVM spells them.

/// At the commas that lie in no brackets.
pub fn split(list: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, byte) in list.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth -= 1,
            b',' if depth == 0 => {
                items.push(list[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.extend(Some(list[start..].trim()).filter(|it| !it.is_empty()));
    items
}

pub fn is_pointer(ty: &str) -> bool {
    ty == "ptr" || ty.ends_with('*')
}

/// Whether it is a string with its length.
pub fn is_text(ty: &str) -> bool {
    fields(ty).is_some_and(|it| matches!(it[..], ["i8*" | "ptr", "i64"]))
}

/// Those of a struct that is spelt out.
pub fn fields(ty: &str) -> Option<Vec<&str>> {
    Some(split(ty.strip_prefix('{')?.strip_suffix('}')?))
}

pub fn integer_bits(ty: &str) -> Option<u8> {
    let bits = ty.strip_prefix('i')?.parse().ok()?;
    matches!(bits, 1 | 8 | 16 | 32 | 64).then_some(bits)
}

pub fn float_bits(ty: &str) -> Option<u8> {
    match ty {
        "float" => Some(32),
        "double" => Some(64),
        _ => None,
    }
}

/// A constant array, with its type.
pub fn bytes(text: &str) -> String {
    let mut constant = format!("[{} x i8] c\"", text.len());
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => constant.push(byte.into()),
            _ => constant += &format!("\\{byte:02X}"),
        }
    }
    constant + "\""
}
