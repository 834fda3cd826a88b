//! Takes the directories of one build out of paths and text, so that another build can use them.

use std::borrow::Cow;

use memchr::memmem;

/// Stands for a work directory's name, and is as long, so that lengths inside a pickle stay right.
const ANY_WORK: &str = "@any-work-directory@";
const ANY_APPLICATION: &str = "/@any-application@";

/// A name for a work directory. It has only digits, which no change of case can hide.
pub fn new_work_name() -> String {
    let digit = |_| fastrand::digit(10);
    (0..ANY_WORK.len()).map(digit).collect()
}

#[derive(Clone, Debug, Default)]
pub struct Places {
    /// The work directory. Empty if there is none.
    pub work: String,
    /// Set for a step that several applications can share.
    pub application: Option<String>,
}

/// Whether `path` is `dir` or lies in it.
pub fn is_within(path: &str, dir: &str) -> bool {
    !dir.is_empty()
        && path
            .strip_prefix(dir)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a path in this file can be replaced without damage.
pub fn is_relocatable(path: &str, bytes: &[u8]) -> bool {
    path.trim_end_matches(".new").ends_with(".pickle") || memchr::memchr(0, bytes).is_none()
}

/// Replaces each `from` that `accepts`, given the byte after it.
fn replaced<'a>(
    bytes: Cow<'a, [u8]>,
    from: &str,
    to: &str,
    accepts: fn(u8) -> bool,
) -> Cow<'a, [u8]> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for start in memmem::find_iter(&bytes, from) {
        let end = start + from.len();
        if bytes.get(end).is_none_or(|&next| accepts(next)) {
            result.extend_from_slice(&bytes[copied..start]);
            result.extend_from_slice(to.as_bytes());
            copied = end;
        }
    }
    if copied == 0 {
        return bytes;
    }
    result.extend_from_slice(&bytes[copied..]);
    result.into()
}

impl Places {
    pub fn of_work(work: &str) -> Self {
        Self {
            work: work.to_owned(),
            application: None,
        }
    }

    fn work_name(&self) -> &str {
        &self.work[self.work.len() - ANY_WORK.len()..]
    }

    pub fn is_in_work(&self, path: &str) -> bool {
        is_within(path, &self.work)
    }

    pub fn names_work(&self, bytes: &[u8]) -> bool {
        memmem::find(bytes, self.work_name().as_bytes()).is_some()
    }

    pub fn without_work<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        replaced(bytes.into(), self.work_name(), ANY_WORK, |_| true)
    }

    /// The form that the cache stores.
    pub fn general<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let ends_name = |next: u8| b"/ \t\r\n\"';:".contains(&next);
        let bytes = match &self.application {
            Some(dir) => replaced(bytes.into(), dir, ANY_APPLICATION, ends_name),
            None => bytes.into(),
        };
        replaced(bytes, self.work_name(), ANY_WORK, |_| true)
    }

    /// The reverse of `general`.
    pub fn specific<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let bytes = replaced(bytes.into(), ANY_WORK, self.work_name(), |_| true);
        match &self.application {
            Some(dir) => replaced(bytes, ANY_APPLICATION, dir, |_| true),
            None => bytes,
        }
    }

    pub fn general_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.general(text.as_bytes())).into_owned()
    }

    pub fn make_specific(&self, text: &mut String) {
        // Most paths have no placeholder, and this is called for each input of each step.
        if text.contains('@') {
            *text = String::from_utf8_lossy(&self.specific(text.as_bytes())).into_owned();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(application: &str) -> Places {
        Places {
            work: format!("/cache/{}", new_work_name()),
            application: Some(application.to_owned()),
        }
    }

    #[test]
    fn text_moves_to_another_build_but_for_a_neighbour_with_a_longer_name() {
        let (from, to) = (places("/src/a"), places("/other/b"));
        let text = |it: &Places| {
            let application = it.application.as_ref().unwrap();
            format!("{}/x '{application}' {application}/y /src/ab", it.work)
        };
        let mut moved = from.general_text(&text(&from));
        to.make_specific(&mut moved);
        assert_eq!(moved, text(&to));
    }
}
