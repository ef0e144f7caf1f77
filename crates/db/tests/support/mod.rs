//! Plays the facade's part.

use std::sync::mpsc::{Sender, channel};

use spillway_db::{Event, Job, Listener};

struct Caller {
    buffer: Vec<u8>,
    heard: Sender<(Event, Vec<u8>)>,
}

impl Listener for Caller {
    fn buffer(&mut self) -> &mut [u8] {
        &mut self.buffer
    }

    fn hear(self: Box<Self>, event: Event) {
        self.heard.send((event, self.buffer)).unwrap();
    }
}

pub fn next(job: &Job, buffer: Vec<u8>) -> (Event, Vec<u8>) {
    let (heard, events) = channel();
    job.next(Box::new(Caller { buffer, heard }));
    events.recv().unwrap()
}

/// The job's output, and its last event.
pub fn drain(job: &Job) -> (String, Event) {
    let (mut output, mut buffer, mut event) = (Vec::new(), Vec::new(), None);
    while !matches!(event, Some(Event::Done { .. } | Event::Error(_))) {
        let heard = next(job, buffer);
        (event, buffer) = (Some(heard.0), heard.1);
        match event {
            Some(Event::Output(len)) => output.extend(&buffer[..len]),
            Some(Event::Grow(len)) => buffer.resize(len, 0),
            _ => {}
        }
    }
    (String::from_utf8(output).unwrap(), event.unwrap())
}
