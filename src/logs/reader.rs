//! Hands out the events of some files, batch by batch and in order.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use super::log::Log;
use super::mapping::Mapping;
use super::notes::{Notes, Reading, Understanding};
use super::pairing::Pairing;
use super::sorting::Sorting;
use super::stream::{self, Message, Shared};
use super::syntax::Parser;
use crate::diagnostic::{Diagnostic, Result};
use crate::time::Time;
use crate::watch::Watch;

/// How often a reader without news looks up.
const TICK: Duration = Duration::from_millis(100);
/// How long after Ctrl-C followed files are still read, so that what is already written counts.
const LAST_CALL: Duration = Duration::from_millis(500);

/// A followed file that has had no news for so long has been read to its end.
const SILENCE: Duration = Duration::from_secs(1);

/// What to read.
#[derive(Clone, Default)]
pub struct Request {
    /// Read one after another, as one log. `-` is standard input.
    pub paths: Vec<PathBuf>,
    pub mapping: Mapping,
    /// Whether to read all files at once, and wait for more.
    pub follow: bool,
    /// Whether to fill [`Log::data`].
    pub data: bool,
}

impl Request {
    /// Reads all the events into memory.
    pub fn load(self, watch: &dyn Watch) -> Result<(Log, Reading)> {
        let (mut reader, mut whole) = (Reader::open(self)?, Log::default());
        while let Some(batch) = reader.next(watch)? {
            whole.append(&batch);
        }
        Ok((whole, reader.finish()?))
    }
}

/// What is known of one file.
#[derive(Clone, Default)]
struct File {
    parser: Option<Arc<Parser>>,
    /// Why its lines were skipped, for as long as all were.
    skipped: Notes,
    has_events: bool,
    /// That of the last event that was handed out.
    timestamp: Option<Time>,
    last_news: Option<Instant>,
}

pub struct Reader {
    messages: Option<Receiver<Message>>,
    names: Arc<[String]>,
    files: Vec<File>,
    is_live: bool,
    progress: (Arc<AtomicU64>, u64),
    pairing: Pairing,
    sorting: Option<Sorting>,
    reading: Reading,
    last_news: Instant,
    last_horizon: Instant,
    interrupted: Option<Instant>,
}

impl Reader {
    pub fn open(mut request: Request) -> Result<Self> {
        request.mapping.reads_data = request.data;
        if request.follow && request.mapping.sort == Some(Time::FOREVER) {
            let help = "say how late an event may come, as in `--sort=5s`";
            return Err(Diagnostic::new("a log that never ends cannot be sorted whole").help(help));
        }
        let names: Arc<[String]> = request.paths.iter().map(|path| crate::files::name_of(path)).collect();
        let size = request.paths.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum();
        let (is_live, sorting, count) = (request.follow, request.mapping.sort.map(Sorting::new), names.len());
        let (messages, receiver) = sync_channel(rayon::current_num_threads() + 1);
        let shared = Shared {
            request: Arc::new(request),
            files: names.clone(),
            progress: Arc::default(),
            spare: Arc::default(),
            messages,
        };
        let files: Vec<u32> = (0..count as u32).collect();
        for group in files.chunks(if is_live { 1 } else { count.max(1) }) {
            let (shared, group) = (shared.clone(), group.to_vec());
            std::thread::spawn(move || group.into_iter().all(|file| stream::pump(&shared, file)));
        }
        Ok(Self {
            messages: Some(receiver),
            names,
            files: vec![File::default(); count],
            is_live,
            progress: (shared.progress, size),
            pairing: Pairing::default(),
            sorting,
            reading: Reading::default(),
            last_news: Instant::now(),
            last_horizon: Instant::now(),
            interrupted: None,
        })
    }

    /// The next batch. It may be empty: one comes at least ten times a second.
    pub fn next(&mut self, watch: &dyn Watch) -> Result<Option<Log>> {
        let mut paired = self.release();
        if paired.is_none() && self.messages.is_some() {
            self.receive(watch)?;
            paired = Some(self.release().unwrap_or_default());
        }
        let quiet = if paired.is_none() { Time::FOREVER } else { self.quiet() };
        if let Some(sorting) = &mut self.sorting {
            paired.iter().try_for_each(|log| sorting.add(log))?;
            paired = Some(sorting.release(quiet)).filter(|log| paired.is_some() || !log.events.is_empty());
        }
        for event in paired.iter().filter(|_| self.is_live).flat_map(|log| &log.events) {
            self.files[event.file as usize].timestamp = event.timestamp();
        }
        Ok(paired.inspect(|log| self.reading.count(log)))
    }

    /// For how long a followed log has been silent.
    fn quiet(&self) -> Time {
        if self.is_live { Time(self.last_news.elapsed().as_nanos() as i64) } else { Time::ZERO }
    }

    /// At most once a second: a timestamp before which followed logs have nothing more to come. A file that is still busy
    /// holds it back, and when all are silent it runs on with the clock.
    pub fn horizon(&mut self) -> Option<Time> {
        (self.last_horizon.elapsed() >= SILENCE).then(|| self.last_horizon = Instant::now())?;
        let lag = self.sorting.as_ref().map_or(Time::ZERO, |sorting| sorting.lag);
        let is_busy =
            |file: &&File| file.last_news.is_some_and(|at| self.pairing.is_holding() || at.elapsed() < SILENCE);
        let busy = self.files.iter().filter(is_busy).map(|file| file.timestamp).min();
        let overtime = (self.quiet() - lag - Time(SILENCE.as_nanos() as i64)).max(Time::ZERO);
        busy.unwrap_or_else(|| Some(self.files.iter().map(|file| file.timestamp).max()?? + overtime))
    }

    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    /// How each file that has been begun is understood.
    pub fn understandings(&self) -> Vec<Understanding> {
        let files = self.files.iter().zip(self.names.iter());
        files.filter_map(|(file, name)| Some(file.parser.as_ref()?.understanding(name))).collect()
    }

    /// Ends the reading. It is an error if a field that was asked for never came, or if there were no events.
    pub fn finish(self) -> Result<Reading> {
        for (file, name) in self.files.iter().zip(self.names.iter()) {
            let broken = file.parser.as_ref().and_then(|parser| parser.broken_promise());
            let unread = (file.skipped.skipped() > 0).then(|| Diagnostic::new("no line of it is an event"));
            let Some(error) = broken.or(unread) else { continue };
            let reasons = file.skipped.describe();
            let error = Diagnostic { message: format!("cannot read {name}: {}", error.message), ..error };
            let error = reasons.fold(error, |error, (_, reason, example)| error.help(format!("{reason}; {example}")));
            return Err(error.help("`--map` names fields, and `--preview` shows how a log is understood"));
        }
        if self.reading.events == 0 && !self.is_live {
            return Err(Diagnostic::new(format!("there are no events in {}", self.names.join(", "))));
        }
        Ok(self.reading)
    }

    fn release(&mut self) -> Option<Log> {
        self.pairing.release(self.messages.is_none(), self.is_live, &mut self.reading.notes)
    }

    fn receive(&mut self, watch: &dyn Watch) -> Result<()> {
        if watch.interrupted() && !self.is_live {
            return Err(Diagnostic::new("interrupted before the end of the log"));
        } else if watch.interrupted() && self.interrupted.get_or_insert_with(Instant::now).elapsed() > LAST_CALL {
            self.messages = None;
        } else if !self.is_live && self.progress.1 > 0 {
            watch.progress("reading", self.progress.0.load(Ordering::Relaxed), self.progress.1);
        }
        match self.messages.as_ref().map(|messages| messages.recv_timeout(TICK)) {
            None | Some(Err(RecvTimeoutError::Timeout)) => {}
            Some(Err(RecvTimeoutError::Disconnected)) => self.messages = None,
            Some(Ok(Message::Failure(error))) => return Err(error),
            Some(Ok(Message::Parser(file, parser))) => self.files[file as usize].parser = Some(parser),
            Some(Ok(Message::Batch(file, batch))) => {
                let mut batch = batch.recv().expect("a parser always answers")?;
                let (file, notes) = (&mut self.files[file as usize], std::mem::take(&mut batch.notes));
                file.has_events |= !batch.log.events.is_empty();
                if file.has_events {
                    file.skipped = Notes::default()
                } else {
                    file.skipped.absorb(notes.clone())
                }
                self.reading.notes.absorb(notes);
                self.pairing.add(batch, &mut self.reading.notes);
                self.last_news = Instant::now();
                file.last_news = Some(self.last_news);
            }
        }
        Ok(())
    }
}
