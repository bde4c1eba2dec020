//! Decodes text files.

/// Reads UTF-8, or UTF-16 with a byte-order mark, and ends every line with `\n`.
///
/// Other bytes become U+FFFD, which does no harm in a comment and is reported anywhere else.
///
/// ```
/// assert_eq!(skvm_source::decode_text(b"\xef\xbb\xbfa\r\nb\rc"), "a\nb\nc");
/// assert_eq!(skvm_source::decode_text(b"\xff\xfea\0\r\0\n\0"), "a\n");
/// assert_eq!(skvm_source::decode_text(b"// caf\xe9\n"), "// caf\u{fffd}\n");
/// ```
pub fn decode_text(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    text.replace("\r\n", "\n").replace('\r', "\n")
}
