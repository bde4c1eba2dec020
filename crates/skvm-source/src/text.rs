//! Text as editors save it.

/// Reads UTF-8, or UTF-16 with a byte-order mark, and ends every line with `\n`.
///
/// Other bytes become U+FFFD, which does no harm in a comment and is reported anywhere else.
///
/// ```
/// assert_eq!(skvm_source::decode_text(b"\xef\xbb\xbfa\r\nb\rc"), "a\nb\nc");
/// assert_eq!(skvm_source::decode_text(b"\xff\xfea\0\r\0\n\0"), "a\n");
/// ```
pub fn decode_text(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes).into(),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes).into(),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
    };
    text.replace("\r\n", "\n").replace('\r', "\n")
}
