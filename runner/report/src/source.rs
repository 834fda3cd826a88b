//! Where the bytes of a result's file are.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use ztest_core::text::decoded;
use ztest_zephyr::file::{Limit, size_of_regular};

const MAX_ZIP_MEMBERS: usize = 10_000;
const MAX_ZIP_MEMBER_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub path: PathBuf,
    /// A position in the zip file at `path`.
    member: Option<usize>,
    pub size: u64,
}

impl Source {
    pub fn file(path: &Path) -> io::Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            member: None,
            size: size_of_regular(&fs::metadata(path)?)?,
        })
    }

    /// The files inside this zip file, with their names.
    pub fn members(&self) -> io::Result<Vec<(String, Self)>> {
        let mut zip = ZipArchive::new(File::open(&self.path)?)?;
        if zip.len() > MAX_ZIP_MEMBERS {
            let excess = format!("it holds more than {MAX_ZIP_MEMBERS} files");
            return Err(io::Error::other(excess));
        }
        let mut members = Vec::new();
        for index in 0..zip.len() {
            let file = zip.by_index_raw(index)?;
            if file.size() > MAX_ZIP_MEMBER_BYTES {
                return Err(io::Error::other("it holds a file of more than 1 GiB"));
            }
            let source = Self {
                path: self.path.clone(),
                member: Some(index),
                size: file.size(),
            };
            let name = file.enclosed_name().filter(|_| file.is_file());
            members.extend(name.map(|name| (name.to_string_lossy().into_owned(), source)));
        }
        Ok(members)
    }

    /// Copies up to `count` bytes, from `start` on.
    pub fn copy(&self, start: u64, count: u64, to: &mut impl io::Write) -> io::Result<u64> {
        let mut file = File::open(&self.path)?;
        let Some(index) = self.member else {
            file.seek(SeekFrom::Start(start))?;
            return io::copy(&mut file.take(count), to);
        };
        let mut zip = ZipArchive::new(file)?;
        let mut member = zip.by_index(index)?;
        io::copy(&mut member.by_ref().take(start), &mut io::sink())?;
        io::copy(&mut member.take(count), to)
    }

    pub fn head(&self, count: u64) -> io::Result<Vec<u8>> {
        let count = count.min(self.size);
        let mut bytes = Vec::with_capacity(count as usize);
        self.copy(0, count, &mut bytes)?;
        Ok(bytes)
    }

    /// The first `count` bytes as text. Bytes that are not text are replaced, since Bazel copies
    /// whatever a test printed into its XML.
    pub fn text(&self, count: u64) -> io::Result<String> {
        let bytes = self.head(count)?;
        Ok(decoded(&bytes).into_owned())
    }

    pub fn whole(&self, limit: Limit) -> io::Result<Vec<u8>> {
        limit.check_size(self.size)?;
        self.head(self.size)
    }
}
