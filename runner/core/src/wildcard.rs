//! A name in which `*` stands for any text.

#[derive(Clone, Debug)]
pub struct Wildcard {
    /// The text between the stars.
    parts: Vec<String>,
}

impl Wildcard {
    pub fn new(text: &str) -> Self {
        Self {
            parts: text.split('*').map(str::to_owned).collect(),
        }
    }

    /// The text, if it has no `*`.
    pub fn as_plain(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [whole] => Some(whole),
            _ => None,
        }
    }

    pub fn matches(&self, name: &str) -> bool {
        match self.parts.as_slice() {
            [first, middle @ .., last] => {
                let inner = name
                    .strip_prefix(first.as_str())
                    .and_then(|rest| rest.strip_suffix(last.as_str()));
                inner
                    .and_then(|inner| {
                        middle
                            .iter()
                            .try_fold(inner, |rest, part| Some(rest.split_once(part.as_str())?.1))
                    })
                    .is_some()
            }
            whole => whole == [name],
        }
    }
}
