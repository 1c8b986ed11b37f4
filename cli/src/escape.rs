//! Escapes untrusted text for a terminal, a shell and redis-cli.

/// Escapes each character of `text` that a terminal could interpret.
pub fn escape_controls(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\'' | '\\' => character.to_string(),
        _ => character.escape_debug().to_string(),
    };
    text.chars().map(escape).collect()
}

/// Quotes `text` as one argument of a POSIX shell, unless it is a plain word.
pub fn quote_for_shell(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-.".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Quotes `name` as one argument of a command that redis-cli reads from stdin.
pub fn quote_for_redis_cli(name: &[u8]) -> String {
    format!("\"{}\"", name.escape_ascii())
}
