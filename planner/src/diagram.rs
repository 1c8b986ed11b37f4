//! An SVG diagram whose paths stretch to the container's width, while its labels keep their size.

use leptos::prelude::*;

/// Each `y` is in pixels, and each `x` is from 0 to [`Self::WIDTH`].
#[derive(Clone, PartialEq)]
pub struct Diagram {
    /// The accessible name.
    pub title: &'static str,
    pub height: u64,
    /// The `class` and `d` attributes of each path.
    pub paths: Vec<(&'static str, String)>,
    /// The `x`, `y` and text of each label.
    pub labels: Vec<(u64, u64, String)>,
    pub caption: String,
}

impl Diagram {
    pub const WIDTH: u64 = 400;

    pub fn render_figure(self) -> impl IntoView {
        let paths = self
            .paths
            .into_iter()
            .map(|(class, data)| view! { <path class=class d=data /> });
        let labels = self.labels.into_iter().map(|(x, y, text)| {
            view! { <text x=format!("{}%", x * 100 / Self::WIDTH) y=y.to_string()>{text}</text> }
        });
        view! {
            <figure>
                <svg height=self.height.to_string() role="img" aria-label=self.title>
                    <svg viewBox=format!("0 0 {} {}", Self::WIDTH, self.height) preserveAspectRatio="none">
                        {paths.collect_view()}
                    </svg>
                    {labels.collect_view()}
                </svg>
                <figcaption>{self.caption}</figcaption>
            </figure>
        }
    }
}
