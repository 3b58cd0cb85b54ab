//! Why a command stopped, and the exit status that says so.

use std::fmt::{self, Display};
use std::io;
use std::process::ExitCode;

use tupleview::ErrorKind;

use crate::console;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The arguments ask for something that cannot be done.
    Usage(String),
    /// The input is bad, or the system failed.
    Data(String),
    /// Nobody reads the output any more, which is no error.
    ClosedPipe,
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn data(message: impl Display) -> Self {
        Self::Data(message.to_string())
    }

    /// Puts a place, such as a file or a line, in front of the message.
    pub fn at(self, place: impl Display) -> Self {
        self.reworded(|message| format!("{place}: {message}"))
    }

    pub fn at_line(self, line: u64) -> Self {
        self.at(format_args!("line {line}"))
    }

    /// Adds the way out.
    pub fn hint(self, hint: impl Display) -> Self {
        self.reworded(|message| format!("{message}{}{hint}", console::HINT))
    }

    fn reworded(self, reword: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Usage(message) => Self::Usage(reword(message)),
            Self::Data(message) => Self::Data(reword(message)),
            Self::ClosedPipe => Self::ClosedPipe,
        }
    }

    pub fn report(self) -> ExitCode {
        let status = match self {
            Self::ClosedPipe => return ExitCode::SUCCESS,
            Self::Data(_) => 1,
            Self::Usage(_) => 2,
        };
        console::error(&self);
        status.into()
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(message) | Self::Data(message) => f.write_str(message),
            Self::ClosedPipe => f.write_str("the output was closed"),
        }
    }
}

impl std::error::Error for Failure {}

impl From<tupleview::Error> for Failure {
    fn from(error: tupleview::Error) -> Self {
        match error.kind() {
            ErrorKind::Io { kind: io::ErrorKind::BrokenPipe, .. } => Self::ClosedPipe,
            ErrorKind::OutOfRange { .. } | ErrorKind::NoIndex(_) => Self::usage(error),
            _ => Self::data(error),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::ClosedPipe } else { Self::data(error) }
    }
}

/// Bad rows, which either end the command or are named and counted.
pub struct Faults {
    keep_going: bool,
    count: u64,
}

impl Faults {
    pub fn new(keep_going: bool) -> Self {
        Self { keep_going, count: 0 }
    }

    pub fn add(&mut self, fault: impl Into<Failure>) -> Result<()> {
        match fault.into() {
            fault @ Failure::Data(_) if self.keep_going => {
                console::error(&fault);
                self.count += 1;
                Ok(())
            }
            fault => Err(fault),
        }
    }

    /// How the command ends, given how its work did. A closed pipe hides no fault that was named.
    pub fn conclude(self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Ok(()) | Err(Failure::ClosedPipe) if self.count > 0 => {
                Err(Failure::data(format_args!("found {}", console::count(self.count, "fault"))))
            }
            outcome => outcome,
        }
    }
}
