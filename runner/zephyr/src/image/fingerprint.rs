//! A digest of everything that decides how an image runs. Rebuilding the same sources keeps it.

use std::path::Path;

use memchr::memmem;
use object::read::elf::{ElfFile, FileHeader, ProgramHeader, SectionHeader};
use object::{Endianness, FileKind, elf};
use sha2::{Digest, Sha256};
use ztest_core::error::Error;

use super::patched::is_patched;
use super::{Domain, Format, Image};
use crate::file::IMAGE;
use crate::qemu::Launch;

const RUN_ID_LABEL: &[u8] = b"RunID: ";
const RUN_ID_DIGITS: usize = 32;

struct Fingerprint<'a> {
    digest: Sha256,
    run_id: Option<&'a str>,
}

impl Image {
    /// None for a scenario that was not built.
    pub fn fingerprint(&self) -> Result<Option<String>, Error> {
        if self.build_status.is_some() {
            return Ok(None);
        }
        let mut print = Fingerprint {
            digest: Sha256::new(),
            // Ignore a short run id, which could match other bytes by chance.
            run_id: self.run_id.as_deref().filter(|id| id.len() >= 8),
        };
        print.add(settings_that_are_set(self).as_bytes());
        print.add_file(&self.file)?;
        if let Some(Ok(launch)) = Launch::read(self) {
            let dir = launch.dir.to_string_lossy();
            for argument in launch.arguments_for_us() {
                print.add(argument.replace(",,", ",").replace(&*dir, "").as_bytes());
            }
        }
        if self.is_for_board() && self.build_dir.is_some() {
            for domain in Domain::all_of(self)? {
                print.add_domain(&domain)?;
            }
        }
        Ok(Some(format!("{:x}", print.digest.finalize())))
    }
}

/// Leaves out unset settings, so that a release which adds a setting changes no fingerprint.
fn settings_that_are_set(image: &Image) -> String {
    fn prune(value: &mut serde_json::Value) {
        if let Some(map) = value.as_object_mut() {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(prune);
        }
    }
    let mut settings = serde_json::json!(image.settings);
    prune(&mut settings);
    settings.to_string()
}

impl Fingerprint<'_> {
    fn add(&mut self, bytes: &[u8]) {
        self.digest.update((bytes.len() as u64).to_le_bytes());
        self.digest.update(bytes);
    }

    fn add_numbers(&mut self, numbers: &[u64]) {
        numbers
            .iter()
            .for_each(|number| self.digest.update(number.to_le_bytes()));
    }

    /// A signed, merged or patched file holds more than the ELF file from which it was made.
    fn add_domain(&mut self, domain: &Domain) -> Result<(), Error> {
        let linked = domain.named(Format::Elf).ok();
        let flashed = domain
            .file(&[Format::Hex, Format::Bin])
            .ok()
            .map(|(_, path)| path);
        let finished = flashed.filter(|path| path.file_stem() != linked.and_then(Path::file_stem));
        let mut files = linked
            .filter(|_| !domain.is_main)
            .into_iter()
            .chain(finished);
        files.try_for_each(|path| self.add_file(path))?;

        let (Some(linked), None) = (linked, finished) else {
            return Ok(());
        };
        let elf = IMAGE.map(linked)?;
        for format in [Format::Hex, Format::Bin] {
            if let Ok(path) = domain.named(format)
                && is_patched(format, &IMAGE.map(path)?, &elf)
            {
                self.add_file(path)?;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let bytes = IMAGE.map(path)?;
        let mut add = || match FileKind::parse(&*bytes) {
            Ok(FileKind::Elf32) => self.add_elf::<elf::FileHeader32<_>>(&bytes),
            Ok(FileKind::Elf64) => self.add_elf::<elf::FileHeader64<_>>(&bytes),
            _ => {
                self.add_loaded(&bytes);
                Ok(())
            }
        };
        add().map_err(|error| Error::usage(format!("cannot read {}: {error}", path.display())))
    }

    fn add_elf<Header: FileHeader<Endian = Endianness>>(
        &mut self,
        bytes: &[u8],
    ) -> object::Result<()> {
        let file = ElfFile::<Header>::parse(bytes)?;
        let (endian, sections) = (file.endian(), file.elf_section_table());
        if sections.is_empty() {
            self.add_loaded(bytes);
        }
        self.add_numbers(&[file.elf_header().e_entry(endian).into()]);
        for segment in file.elf_program_headers() {
            self.add_numbers(&[
                segment.p_paddr(endian).into(),
                segment.p_memsz(endian).into(),
            ]);
        }
        for section in sections.iter() {
            // Skip the build id, which also depends on twister's run id and the debug information.
            if section.sh_flags(endian).contains(elf::SHF_ALLOC)
                && sections.section_name(endian, section)? != b".note.gnu.build-id"
            {
                self.add_numbers(&[
                    section.sh_addr(endian).into(),
                    section.sh_size(endian).into(),
                ]);
                self.add_loaded(section.data(endian, bytes)?);
            }
        }
        Ok(())
    }

    /// Adds `bytes` without twister's run id. If we were not told the id, it is found by its label.
    fn add_loaded(&mut self, bytes: &[u8]) {
        let mut labelled = memmem::find_iter(bytes, RUN_ID_LABEL).filter_map(|at| {
            let start = at + RUN_ID_LABEL.len();
            let digits = bytes.get(start..start + RUN_ID_DIGITS)?;
            digits.iter().all(u8::is_ascii_hexdigit).then_some(digits)
        });
        let mut start = 0;
        if let Some(id) = self.run_id.map(str::as_bytes).or_else(|| labelled.next()) {
            for at in memmem::find_iter(bytes, id) {
                self.add(&bytes[start..at]);
                start = at + id.len();
            }
        }
        self.add(&bytes[start..]);
    }
}
