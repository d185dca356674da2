//! The rows of text on a node or a line, and the room that they take in a monospaced font.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::layout::Size;
use super::{Label, Node, enclosed, joined, one_line};

/// The width of a character, in heights of its font.
const ADVANCE: f64 = 0.61;
const COLUMNS: usize = 30;
/// The most rows for one part of a label. The whole of it is in its tooltip.
const MOST_ROWS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Print {
    Name,
    Plain,
    Small,
}

#[derive(Default)]
pub struct Caption(pub Vec<(Print, String)>);

impl Print {
    pub fn font_size(self) -> f64 {
        match self {
            Self::Name => 14.0,
            Self::Plain => 12.0,
            Self::Small => 11.0,
        }
    }

    pub fn row_height(self) -> f64 {
        self.font_size() + 3.0
    }
}

impl Caption {
    pub fn of_node(node: &Node) -> Self {
        Self::of([(Print::Name, &*node.name), (Print::Small, &node.note)])
    }

    pub fn of_label(label: &Label) -> Self {
        let (headline, guard) = (joined([&label.trigger, &label.output], " / "), enclosed("[", &label.guard, "]"));
        Self::of([(Print::Plain, &*headline), (Print::Small, &guard), (Print::Small, &label.action)])
    }

    pub fn of<'a>(parts: impl IntoIterator<Item = (Print, &'a str)>) -> Self {
        let rows = parts.into_iter().flat_map(|(print, text)| wrap(text).into_iter().map(move |row| (print, row)));
        Self(rows.collect())
    }

    pub fn size(&self) -> Size {
        let widths = self.0.iter().map(|(print, row)| row.width() as f64 * print.font_size() * ADVANCE);
        Size { width: widths.fold(0.0, f64::max), height: self.0.iter().map(|(print, _)| print.row_height()).sum() }
    }
}

/// Breaks at spaces, or else after punctuation, or else anywhere.
fn wrap(text: &str) -> Vec<String> {
    let (text, mut rows) = (one_line(text), Vec::new());
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let mut columns = 0;
        let overflow = rest.find(|c: char| {
            columns += c.width().unwrap_or(0);
            columns > COLUMNS
        });
        let Some(overflow) = overflow else {
            rows.push(rest.into());
            break;
        };
        if rows.len() + 1 == MOST_ROWS {
            rows.push(format!("{}…", &rest[..overflow]));
            break;
        }
        let after = |marks: &[char]| rest[..overflow].rfind(marks).map(|at| at + 1).filter(|&at| at > overflow / 3);
        let (row, next) =
            rest.split_at(after(&[' ']).or_else(|| after(&['_', ',', '/', '.', '('])).unwrap_or(overflow));
        rows.push(row.trim_end().into());
        rest = next.trim_start();
    }
    rows
}
