//! Hashes of files and of the keys that steps are stored under.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest([u8; 16]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self::from(blake3::hash(bytes))
    }

    /// The digest of a value's serialized form.
    pub fn of_value(value: &(impl Serialize + ?Sized)) -> Self {
        Self::of(&postcard::to_stdvec(value).expect("our values can be serialized"))
    }
}

impl From<blake3::Hash> for Digest {
    fn from(hash: blake3::Hash) -> Self {
        Self(*hash.as_bytes().first_chunk().expect("it has 32 bytes"))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        write!(to, "{:032x}", u128::from_be_bytes(self.0))
    }
}
