//! The glob dialect of `SCAN … MATCH`. Tracking sends every key name, so the client must match.

#[derive(Clone, Debug)]
enum Token {
    Literal(u8),
    /// `*`.
    AnySequence,
    /// `?` or `[…]`: whether each byte value matches.
    Class(Box<[bool; 256]>),
}

/// A compiled glob.
#[derive(Clone, Debug)]
pub struct Glob(Vec<Token>);

impl Glob {
    /// Compiles `pattern`. Like the server, it accepts any text.
    pub fn new(pattern: &str) -> Self {
        let mut tokens = Vec::new();
        let mut rest = pattern.as_bytes();
        loop {
            let token;
            (token, rest) = match rest {
                [] => return Self(tokens),
                [b'*', rest @ ..] => (Token::AnySequence, rest),
                [b'?', rest @ ..] => (Token::Class(Box::new([true; 256])), rest),
                [b'[', rest @ ..] => parse_class(rest),
                [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (Token::Literal(*byte), rest),
            };
            tokens.push(token);
        }
    }

    /// Escapes every special character of `template` except `*`.
    pub(crate) fn escape_template(template: &str) -> String {
        let escaped = template.replace('\\', r"\\");
        escaped.replace('?', r"\?").replace('[', r"\[")
    }

    /// The bytes with which every matching name starts.
    pub(crate) fn literal_prefix(&self) -> Vec<u8> {
        let to_literal = |token: &Token| match token {
            Token::Literal(byte) => Some(*byte),
            _ => None,
        };
        self.0.iter().map_while(to_literal).collect()
    }

    /// Whether the whole of `name` matches.
    pub fn matches(&self, name: &[u8]) -> bool {
        let (mut token_index, mut name_index) = (0, 0);
        // Only the latest `*` needs backtracking, so the time is at most quadratic.
        let mut backtrack = None;
        loop {
            let is_match = match (self.0.get(token_index), name.get(name_index)) {
                (None, None) => return true,
                (Some(Token::AnySequence), _) => {
                    backtrack = Some((token_index, name_index + 1));
                    token_index += 1;
                    continue;
                }
                (Some(Token::Literal(expected)), Some(byte)) => expected == byte,
                (Some(Token::Class(members)), Some(&byte)) => members[usize::from(byte)],
                _ => false,
            };
            (token_index, name_index) = match backtrack {
                _ if is_match => (token_index + 1, name_index + 1),
                Some(indices) if indices.1 <= name.len() => indices,
                _ => return false,
            };
        }
    }
}

/// Parses the text after a `[`, and returns the class and the text after its `]`.
fn parse_class(text: &[u8]) -> (Token, &[u8]) {
    let is_negated = text.starts_with(b"^");
    let mut rest = &text[usize::from(is_negated)..];
    let mut members = Box::new([is_negated; 256]);
    loop {
        let (first, last);
        (first, last, rest) = match rest {
            [] => return (Token::Class(members), rest),
            [b']', rest @ ..] => return (Token::Class(members), rest),
            [b'\\', byte, rest @ ..] => (*byte, *byte, rest),
            [first, b'-', last, rest @ ..] => (*first.min(last), *first.max(last), rest),
            [byte, rest @ ..] => (*byte, *byte, rest),
        };
        members[usize::from(first)..=usize::from(last)].fill(!is_negated);
    }
}
