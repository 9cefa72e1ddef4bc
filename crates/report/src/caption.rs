//! The words under a table or figure.

/// A title, and sentences on how to read what it stands under.
#[derive(Debug, Clone, Default)]
pub struct Caption {
    title: String,
    notes: Vec<String>,
}

impl Caption {
    /// `title` has no full stop, so that a paper can add what it is about.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), notes: Vec::new() }
    }

    pub fn note(mut self, sentences: impl Into<String>) -> Self {
        self.notes.push(sentences.into());
        self
    }

    pub fn note_if(self, holds: bool, sentences: impl Into<String>) -> Self {
        if holds { self.note(sentences) } else { self }
    }

    /// The title and `subject`, such as " on mlran", as a sentence.
    pub fn title(&self, subject: &str) -> String {
        format!("{}{subject}.", self.title)
    }

    /// The same, followed by the notes.
    pub fn text(&self, subject: &str) -> String {
        self.notes.iter().fold(self.title(subject), |text, note| text + " " + note)
    }
}
