//! Source code as HTML, with the few classes that style/listing.css colours.

use crate::Result;
use syntect::easy::ScopeRegionIterator;
use syntect::highlighting::ScopeSelectors;
use syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

/// Each class and its scopes. The first match wins. syntect's own HTML nests a span for every
/// scope, which makes a page several times as large.
const CLASSES: [(&str, &str); 5] = [
    ("comment", "comment"),
    ("string", "string - meta.template.expression"),
    ("constant", "constant.numeric, constant.language"),
    (
        "keyword",
        "keyword - keyword.operator, keyword.operator.logical, keyword.operator.word, storage",
    ),
    ("function", "entity.name.function, entity.name.class"),
];

pub struct Highlighter {
    syntaxes: SyntaxSet,
    selectors: Vec<(&'static str, ScopeSelectors)>,
}

impl Highlighter {
    pub fn new() -> Result<Self> {
        let parse_selector = |(class, scopes): (_, &str)| Result::Ok((class, scopes.parse()?));
        Ok(Self {
            syntaxes: SyntaxSet::load_defaults_newlines(),
            selectors: (CLASSES.into_iter().map(parse_selector)).collect::<Result<_>>()?,
        })
    }

    /// Highlights `source` in the language that the extension of `file_name` names.
    pub fn render_html(&self, file_name: &str, source: &str) -> Result<String> {
        let tokens = self.classify_tokens(file_name, source)?;
        let mut html = String::new();
        for run in tokens.chunk_by(|left, right| left.0 == right.0) {
            let text: String = run.iter().map(|(_, text)| text.as_str()).collect();
            let text = text.replace('&', "&amp;").replace('<', "&lt;");
            html += &match run[0].0 {
                Some(class) => format!(r#"<span class="{class}">{text}</span>"#),
                None => text,
            };
        }
        Ok(html)
    }

    fn classify_tokens(
        &self,
        file_name: &str,
        source: &str,
    ) -> Result<Vec<(Option<&'static str>, String)>> {
        let extension = match file_name.rsplit('.').next() {
            Some("mjs") => "js",
            extension => extension.unwrap_or_default(),
        };
        let syntax = (self.syntaxes.find_syntax_by_extension(extension))
            .ok_or_else(|| format!("{file_name}: no syntax for this extension"))?;
        let (mut parser, mut scopes) = (ParseState::new(syntax), ScopeStack::new());
        let mut tokens = Vec::new();
        for line in source.split_inclusive('\n') {
            let operations = parser.parse_line(line, &self.syntaxes)?;
            for (text, operation) in ScopeRegionIterator::new(&operations, line) {
                scopes.apply(operation)?;
                if !text.is_empty() {
                    tokens.push((self.find_class(&scopes), text.to_owned()));
                }
            }
        }
        Ok(tokens)
    }

    fn find_class(&self, scopes: &ScopeStack) -> Option<&'static str> {
        (self.selectors.iter())
            .find(|(_, selector)| selector.does_match(scopes.as_slice()).is_some())
            .map(|(class, _)| *class)
    }
}
