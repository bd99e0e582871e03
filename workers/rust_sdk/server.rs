//! The greeting, and the answer to each request of `docs/protocol.md`.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::catching_panics;
use super::plan::Plan;
use super::program::Program;
use super::{Failure, Library, Result, Type};

const SOCKET_DESCRIPTOR: i32 = 3;
const MEMORY_DESCRIPTOR: i32 = 4;

#[derive(Deserialize)]
struct SharedTensor {
    #[serde(flatten)]
    of: Type,
    offset: u64,
}

#[derive(Deserialize)]
struct Work {
    mode: String,
    program: Program,
    inputs: Vec<SharedTensor>,
}

#[derive(Deserialize)]
struct Query {
    nesting: String,
}

#[derive(Deserialize)]
#[serde(tag = "request", rename_all = "lowercase")]
enum Request {
    Run {
        #[serde(flatten)]
        work: Work,
        queries: Vec<Query>,
        free: u64,
    },
    Load {
        #[serde(flatten)]
        work: Work,
        id: u64,
    },
    Time {
        id: u64,
        calls: u64,
        #[serde(default)]
        warmups: u64,
        #[serde(default)]
        outputs: bool,
        #[serde(default)]
        free: u64,
    },
    Unload {
        id: u64,
    },
    #[serde(other)]
    Other,
}

struct Loaded<L: Library> {
    plan: Plan<L::Tensor>,
    inputs: Vec<Rc<L::Tensor>>,
    outputs: Vec<Rc<L::Tensor>>,
}

impl<L: Library> Loaded<L> {
    /// Runs the program once.
    fn new(library: &L, work: &Work, memory: &File) -> Result<Self> {
        if work.mode != "eager" {
            return Err(Failure::Unsupported(format!("{} has no {} mode", L::NAME, work.mode)));
        }
        let entry = work.program.functions.last().ok_or(Failure::Error("the program has no function".into()))?;
        let plan = Plan::new(library, &work.program, entry)?;
        let mut inputs = Vec::new();
        for input in &work.inputs {
            let mut bytes = vec![0; input.of.bytes()?];
            memory.read_exact_at(&mut bytes, input.offset)?;
            inputs.push(Rc::new(L::import(&input.of, &bytes)?));
        }
        let mut loaded = Self { plan, inputs, outputs: Vec::new() };
        loaded.call(1)?;
        Ok(loaded)
    }

    fn call(&mut self, times: u64) -> Result<()> {
        for _ in 0..times {
            self.outputs.clear();
            self.plan.run(&self.inputs, &mut self.outputs)?;
            for output in &mut self.outputs {
                *output = L::materialise(output.clone());
            }
        }
        Ok(())
    }

    fn write_outputs(&self, memory: &File, free: &mut u64) -> Result<Value> {
        let mut tensors = Vec::new();
        for output in &self.outputs {
            let ((of, bytes), offset) = (L::export(output), free.next_multiple_of(64));
            memory.write_all_at(&bytes, offset)?;
            *free = offset + bytes.len() as u64;
            tensors.push(json!({"dtype": of.dtype, "shape": of.shape, "offset": offset}));
        }
        Ok(tensors.into())
    }
}

fn reply(work: impl FnOnce() -> Result<Value>) -> Value {
    catching_panics(work).unwrap_or_else(|failure| json!(failure))
}

struct Server<L: Library> {
    library: L,
    memory: File,
    loaded: HashMap<u64, Loaded<L>>,
}

impl<L: Library> Server<L> {
    fn check(&self, work: &Work, query: &Query, free: &mut u64) -> Result<Value> {
        if !query.nesting.is_empty() {
            return Err(Failure::Unsupported(format!("{} has no derivatives", L::NAME)));
        }
        let tensors = Loaded::new(&self.library, work, &self.memory)?.write_outputs(&self.memory, free)?;
        Ok(json!({"status": "ok", "tensors": tensors}))
    }

    fn answer(&mut self, request: Request) -> Result<Value> {
        match request {
            Request::Run { work, queries, mut free } => {
                let results = queries.iter().map(|query| reply(|| self.check(&work, query, &mut free)));
                Ok(json!({"results": results.collect::<Vec<_>>()}))
            }
            Request::Load { work, id } => {
                let start = Instant::now();
                self.loaded.insert(id, Loaded::new(&self.library, &work, &self.memory)?);
                Ok(json!({"status": "ok", "prepare_seconds": start.elapsed().as_secs_f64()}))
            }
            Request::Time { id, calls, warmups, outputs, mut free } => {
                let loaded = self.loaded.get_mut(&id).ok_or(Failure::Error("no program has that id".into()))?;
                loaded.call(warmups)?;
                let start = Instant::now();
                loaded.call(calls)?;
                let seconds = start.elapsed().as_secs_f64();
                let mut answer = json!({"status": "ok", "seconds": seconds});
                if outputs {
                    answer["tensors"] = loaded.write_outputs(&self.memory, &mut free)?;
                }
                Ok(answer)
            }
            Request::Unload { id } => {
                self.loaded.remove(&id);
                Ok(json!({"status": "ok"}))
            }
            Request::Other => Err(Failure::Unsupported(format!("the worker for {} writes no scripts", L::NAME))),
        }
    }
}

fn converse<L: Library>(threads: usize) -> std::io::Result<()> {
    // SAFETY: assay opens both descriptors for this process, and nothing else here takes them.
    let (socket, memory) =
        unsafe { (UnixStream::from_raw_fd(SOCKET_DESCRIPTOR), File::from_raw_fd(MEMORY_DESCRIPTOR)) };
    let send = |message: Value| (&socket).write_all(format!("{message}\n").as_bytes());
    let mut server = Server { library: L::start(threads), memory, loaded: HashMap::new() };
    send(json!({
        "assay_worker": 1,
        "library": L::NAME,
        "version": L::VERSION.unwrap_or("unknown"),
        "commit": null,
        "blas": "none",
        "threads": threads,
        "setup": L::SETUP.iter().copied().collect::<BTreeMap<_, _>>(),
        "ops": L::OPS,
    }))?;
    for line in BufReader::new(&socket).lines() {
        let line = line?;
        send(reply(|| server.answer(serde_json::from_str(&line)?)))?;
    }
    Ok(())
}

/// Answers assay's requests until it closes the socket.
pub fn serve<L: Library>() -> ExitCode {
    let threads = match &std::env::args().collect::<Vec<_>>()[..] {
        [_, option, count] if option == "--threads" => count.parse().ok().filter(|&count| count > 0),
        _ => None,
    };
    let Some(threads) = threads else {
        eprintln!("usage: assay-{}-worker --threads N (assay starts this program; see docs/protocol.md)", L::NAME);
        return ExitCode::from(2);
    };
    if let Err(error) = converse::<L>(threads) {
        eprintln!("assay-{}-worker: {error}", L::NAME);
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
