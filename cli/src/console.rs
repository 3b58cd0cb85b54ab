//! All that is said to a person: messages, progress, and text made safe for a terminal.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const FAULT: Style = AnsiColor::Red.on_default().bold();

/// Starts the second line of a message.
pub const HINT: &str = "\n  hint: ";

pub const QUOTED_CHARS: usize = 40;
const NAMES_LISTED: usize = 40;

thread_local! {
    /// The bar on the screen, which a message must not run into.
    static BAR: RefCell<Option<ProgressBar>> = const { RefCell::new(None) };
}

pub fn error(message: impl Display) {
    say(FAULT, "error", message);
}

/// As [`error`], for a process that ends at any point, even while the bar is being drawn.
pub fn last_error(message: impl Display) {
    let start = if io::stderr().is_terminal() { "\n" } else { "" };
    write_stderr(&format!("{start}{}", line(FAULT, "error", message)));
}

pub fn warning(message: impl Display) {
    say(AnsiColor::Yellow.on_default().bold(), "warning", message);
}

pub fn note(message: impl Display) {
    say(AnsiColor::Cyan.on_default().bold(), "note", message);
}

pub fn status(label: &str, message: impl Display) {
    say(AnsiColor::Green.on_default().bold(), label, message);
}

fn say(style: Style, label: &str, message: impl Display) {
    let line = line(style, label, message);
    let write = || write_stderr(&line);
    BAR.with_borrow(|bar| bar.as_ref().map_or_else(write, |bar| bar.suspend(write)));
}

fn line(style: Style, label: &str, message: impl Display) -> String {
    let message = message.to_string();
    let parts: Vec<_> = message.split(HINT).map(escaped).collect();
    format!("{style}{label}:{style:#} {}\n", parts.join(HINT))
}

fn write_stderr(text: &str) {
    // If standard error is gone, there is nowhere to say so.
    drop(anstream::stderr().write_all(text.as_bytes()));
}

/// Whether a terminal would act on `c`, or reorder the text around it.
pub fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with JSON's escapes for the characters that are active.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let mut safe = String::new();
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => safe.extend(c.escape_default()),
            _ if is_active(c) => safe += &format!("\\u{:04x}", u32::from(c)),
            _ => safe.push(c),
        }
    }
    safe.into()
}

/// The start of a user's text, in quotes, for a message.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Names for a hint, but not thousands of them.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(NAMES_LISTED).map(quoted).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// "1 row" or "1,024 rows".
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

/// A bar on standard error, if that is a terminal and the work turns out to be long.
pub struct Progress {
    label: &'static str,
    total: Option<u64>,
    /// `None` if the bar is never to be shown.
    started: Option<Instant>,
    calls: u32,
}

impl Progress {
    const DELAY: Duration = Duration::from_millis(400);
    const CALLS_PER_LOOK: u32 = 256;

    pub fn new(label: &'static str, total: Option<u64>) -> Self {
        Self { label, total, started: io::stderr().is_terminal().then(Instant::now), calls: 0 }
    }

    pub fn hidden() -> Self {
        Self { label: "", total: None, started: None, calls: 0 }
    }

    /// As [`show`](Self::show), but cheap enough for every row.
    #[inline]
    pub fn tick(&mut self, done: u64) {
        self.calls = self.calls.wrapping_add(1);
        if self.calls.is_multiple_of(Self::CALLS_PER_LOOK) {
            self.show(done);
        }
    }

    pub fn show(&self, done: u64) {
        if self.started.is_some_and(|started| started.elapsed() >= Self::DELAY) {
            BAR.with_borrow_mut(|bar| bar.get_or_insert_with(|| self.bar(done)).set_position(done));
        }
    }

    /// As [`show`](Self::show), for work whose total can grow.
    pub fn show_of(&self, done: u64, total: u64) {
        self.show(done);
        BAR.with_borrow(|bar| bar.iter().for_each(|bar| bar.set_length(total)));
    }

    fn bar(&self, done: u64) -> ProgressBar {
        let (bar, template) = match self.total {
            Some(total) => (ProgressBar::new(total), "{msg} [{bar:40}] {percent}%, {eta} left"),
            None => (ProgressBar::no_length(), "{msg} {spinner} {elapsed}"),
        };
        let style = ProgressStyle::with_template(template).expect("the templates are well formed");
        let bar = bar.with_style(style.progress_chars("=> ")).with_message(self.label);
        bar.set_position(done);
        bar.reset_eta();
        bar
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = BAR.take() {
            bar.finish_and_clear();
        }
    }
}
