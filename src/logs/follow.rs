//! Reads a file as it grows, and loses nothing when it is rotated or truncated.
//!
//! Each content that the path has had is one generation, which reads to an end like any file.

use std::collections::VecDeque;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const POLL: Duration = Duration::from_millis(20);
/// How many polls a renamed file must stay quiet, since its writers move to the new one in their own time.
const GRACE: u32 = 15;
/// How many of the last bytes read must still be in place for the file to be the same.
const WITNESS: usize = 1024;

pub struct Follower {
    path: PathBuf,
    file: File,
    position: u64,
    witness: Vec<u8>,
    /// Whether `file` is an old generation, which ends at its end.
    is_closed: bool,
    /// Generations that came and went while an earlier one was being read.
    missed: VecDeque<File>,
    /// The last change to the newest of those.
    caught_up_to: SystemTime,
}

impl Follower {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (file, (position, witness, is_closed, missed)) = (File::open(path)?, Default::default());
        Ok(Self { path: path.into(), file, position, witness, is_closed, missed, caught_up_to: SystemTime::UNIX_EPOCH })
    }

    /// Moves on when a generation has been read to its end.
    pub fn next_generation(&mut self) -> io::Result<()> {
        self.file = loop {
            // Opened before looking, so that no rotation can slip between the two.
            let current = File::open(&self.path);
            for (file, changed) in self.newer()? {
                self.missed.push_back(file);
                self.caught_up_to = changed;
            }
            self.is_closed = !self.missed.is_empty();
            match self.missed.pop_front().map_or(current, Ok) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => std::thread::sleep(POLL),
                opened => break opened?,
            }
        };
        self.position = 0;
        self.witness.clear();
        Ok(())
    }

    /// The rotated files that come after every generation known so far, oldest first.
    fn newer(&self) -> io::Result<Vec<(File, SystemTime)>> {
        let since = self.file.metadata()?.modified()?.max(self.caught_up_to);
        let is_backup = |file: &File| !self.witness.is_empty() && self.continues(file);
        let mut newer: Vec<_> = self.rotated().filter(|(file, changed)| *changed > since && !is_backup(file)).collect();
        newer.sort_by_key(|(_, changed)| *changed);
        Ok(newer)
    }

    /// The files beside this one that rotation would name so, such as `app.log.1` and `app-20240131.log`.
    fn rotated(&self) -> impl Iterator<Item = (File, SystemTime)> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(move |entry| {
            is_rotation_of(&name, &entry.file_name().to_string_lossy()).then_some(())?;
            let about = entry.metadata().ok().filter(Metadata::is_file)?;
            Some((File::open(entry.path()).ok()?, about.modified().ok()?))
        })
    }

    /// Whether a file holds what was read last, where it was read. If so, the file then stands right after it.
    fn continues(&self, mut file: &File) -> bool {
        let mut found = vec![0; self.witness.len()];
        let start = SeekFrom::Start(self.position - found.len() as u64);
        file.seek(start).and_then(|_| file.read_exact(&mut found)).is_ok() && found == self.witness
    }

    /// Whether writers have moved on to another file.
    fn is_replaced(&self) -> io::Result<bool> {
        let own = self.file.metadata()?;
        Ok(match fs::metadata(&self.path) {
            Ok(now) if identity(&now) == identity(&own) => false,
            Ok(now) if now.len() > 0 => true,
            _ => !self.newer()?.is_empty(),
        })
    }
}

impl Read for Follower {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut quiet = 0;
        loop {
            self.file.seek(SeekFrom::Start(self.position))?;
            let length = self.file.read(buffer)?;
            if !self.continues(&self.file) {
                // It was truncated. If it was copied first, the copy has what was not yet read.
                let Some((copy, _)) = self.rotated().find(|(copy, _)| self.continues(copy)) else { return Ok(0) };
                (self.file, self.is_closed) = (copy, true);
                continue;
            }
            self.position += length as u64;
            self.witness.extend_from_slice(&buffer[length.saturating_sub(WITNESS)..length]);
            self.witness.drain(..self.witness.len().saturating_sub(WITNESS));
            if length > 0 || self.is_closed || quiet == GRACE {
                return Ok(length);
            }
            quiet = if self.is_replaced()? { quiet + 1 } else { 0 };
            std::thread::sleep(POLL);
        }
    }
}

/// Whether `other` is `name` with a number or a date after it, or before its extension.
fn is_rotation_of(name: &str, other: &str) -> bool {
    let is_mark = |mark: &str| {
        mark.starts_with(['.', '-', '_']) && mark.chars().all(|sign| sign.is_ascii_digit() || ".-_T".contains(sign))
    };
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    // `worker-2.log` beside `worker.log` is more likely another log, so before the extension only a date counts.
    let inner = other.strip_prefix(stem).and_then(|rest| rest.strip_suffix(extension)).filter(|mark| mark.len() > 8);
    other.strip_prefix(name).or(inner).is_some_and(is_mark)
}

#[cfg(unix)]
fn identity(about: &Metadata) -> impl PartialEq + use<> {
    use std::os::unix::fs::MetadataExt;
    (about.dev(), about.ino())
}

#[cfg(not(unix))]
fn identity(about: &Metadata) -> impl PartialEq + use<> {
    (about.created().ok(), about.len())
}
