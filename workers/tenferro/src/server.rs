//! Answers requests until the socket closes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Instant;

use serde_json::{Value as Json, json};
use tenferro_tensor::Tensor;

use crate::device::{IS_CARD, fetched};
use crate::failure::{Failure, Result, catching_panics};
use crate::function::{Function, Value};
use crate::host::{HostTensor, SharedMemory};
use crate::library::Library;
use crate::lower::{lower, through_views, viewer};
use crate::protocol::{Load, Mode, Request, Run, SharedTensor, Time, Timer};
use crate::tier::{self, Loaded, Point, recording, timer};
use crate::view::View;

struct Server {
    library: Library,
    memory: SharedMemory,
    loaded: HashMap<u64, Loaded>,
}

pub fn serve(mut socket: &UnixStream, memory: File, threads: usize) -> Result<()> {
    let mut server = Server { library: Library::new(threads)?, memory: SharedMemory(memory), loaded: HashMap::new() };
    let requests = BufReader::new(socket).lines();
    let mut send = |message: Json| socket.write_all(format!("{message}\n").as_bytes());
    send(server.library.hello())?;
    for line in requests {
        let line = line?;
        send(server.guarded(|server| server.answer(serde_json::from_str(&line)?)))?;
    }
    Ok(())
}

impl Server {
    /// Turns any failure of `work` into its answer.
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<Json>) -> Json {
        self.library.repair().and_then(|()| catching_panics(|| work(self))).unwrap_or_else(|failure| json!(failure))
    }

    fn answer(&mut self, request: Request) -> Result<Json> {
        match request {
            Request::Run(run) => Ok(self.run(&run)),
            Request::Source(_) | Request::Timer(_) if IS_CARD => {
                Err(Failure::unsupported("the worker writes source for the CPU alone"))
            }
            Request::Source(run) => self.source(&run),
            Request::Timer(timer) => self.timer(&timer),
            Request::Load(load) => self.load(&load),
            Request::Time(time) => self.time(&time),
            Request::Unload { id } => {
                self.loaded.remove(&id).map(|_| json!({"status": "ok"})).ok_or_else(|| not_loaded(id))
            }
        }
    }

    fn run(&mut self, run: &Run) -> Json {
        let function = catching_panics(|| Ok(through_views(lower(&run.program)?, &run.views())));
        let mut free = run.free;
        let results = run.queries.iter().map(|query| {
            self.guarded(|server| {
                let function = function.clone()?;
                let tensors = match query.nesting.as_str() {
                    "" => server.value(run, function)?,
                    nesting => server.derivative(run, &function, nesting)?,
                };
                Ok(json!({"status": "ok", "tensors": server.write(tensors, &mut free)?}))
            })
        });
        json!({"results": results.collect::<Vec<_>>()})
    }

    fn value(&mut self, run: &Run, function: Rc<Function>) -> Result<Vec<HostTensor>> {
        let inputs = self.read(&run.inputs, &function.parameters, &run.views())?;
        let loaded = Loaded::new(&mut self.library, run.mode, function, inputs)?;
        let outputs = loaded.run(&mut self.library, 0, 1)?.1;
        to_host(&mut self.library, outputs, &loaded.function.outputs)
    }

    fn point(&self, run: &Run, function: &Function) -> Result<Point> {
        let views: Vec<_> = run.cotangent.iter().map(|seed| run.view_of(seed.as_ref()?)).collect();
        let viewers: Vec<_> = one_each(&views, &function.outputs)?.map(|(view, y)| viewer(y, view.clone())).collect();
        let behind: Vec<_> = viewers.iter().map(|viewer| viewer.parameters[0].clone()).collect();
        Ok(Point {
            inputs: self.read(&run.inputs, &function.parameters, &run.views())?,
            directions: self.read_seeds(&run.direction, &function.parameters, &run.views())?,
            cotangents: self.read_seeds(&run.cotangent, &behind, &views)?,
            viewers,
        })
    }

    fn derivative(&mut self, run: &Run, function: &Function, nesting: &str) -> Result<Vec<HostTensor>> {
        function.require_derivative_rules()?;
        let point = self.point(run, function)?;
        let derivatives = tier::derivative(&mut self.library, run.mode, function, point, nesting)?;
        let (values, seeds, views) = if nesting.contains('r') {
            (&function.parameters, &run.direction, run.views())
        } else {
            (&function.outputs, &run.cotangent, Vec::new())
        };
        let seeded = seeds.iter().enumerate().filter_map(|(at, seed)| Some((at, seed.as_ref()?)));
        let tensors = seeded.zip(derivatives).map(|((at, seed), derivative)| {
            let whole = match derivative {
                Some(tensor) => HostTensor::from_tensor(&tensor, &values[at].layout)?,
                None => HostTensor::zeros(values[at].dtype, &values[at].shape),
            };
            Ok(whole.seen_through(view_at(&views, at), &seed.shape))
        });
        tensors.collect()
    }

    fn source(&mut self, run: &Run) -> Result<Json> {
        let ([query], Mode::Eager) = (&run.queries[..], run.mode) else {
            return Err(Failure::unsupported("the worker writes source for one query in eager mode"));
        };
        let function = through_views(lower(&run.program)?, &run.views());
        let point = self.point(run, &function)?;
        let source = recording::source(&mut self.library, &function, point, &query.nesting, &run.assertions)?;
        Ok(json!({"status": "ok", "language": "rust", "source": source, "asserts": !run.assertions.is_empty()}))
    }

    fn timer(&mut self, request: &Timer) -> Result<Json> {
        if request.mode != Mode::Eager {
            return Err(Failure::unsupported("the worker writes source for eager mode alone"));
        }
        let function = lower(&request.program)?;
        let inputs = self.read(&request.inputs, &function.parameters, &[])?;
        Ok(json!({"status": "ok", "language": "rust", "source": timer::source(&mut self.library, &function, inputs)?}))
    }

    fn load(&mut self, load: &Load) -> Result<Json> {
        let start = Instant::now();
        let function = lower(&load.program)?;
        let inputs = self.read(&load.inputs, &function.parameters, &[])?;
        let loaded = Loaded::new(&mut self.library, load.mode, function, inputs)?;
        // The first call compiles, plans and builds constants.
        loaded.run(&mut self.library, 0, 1)?;
        self.loaded.insert(load.id, loaded);
        Ok(json!({"status": "ok", "prepare_seconds": start.elapsed().as_secs_f64()}))
    }

    fn time(&mut self, time: &Time) -> Result<Json> {
        let loaded = self.loaded.get(&time.id).ok_or_else(|| not_loaded(time.id))?;
        let (elapsed, outputs) = if let Some(inputs) = &time.inputs {
            let inputs = self.read(inputs, &loaded.function.parameters, &[])?;
            let unseen = Loaded::new(&mut self.library, loaded.mode(), Rc::clone(&loaded.function), inputs)?;
            loaded.run(&mut self.library, 0, time.warmups)?;
            unseen.run(&mut self.library, 0, time.calls)?
        } else {
            loaded.run(&mut self.library, time.warmups, time.calls)?
        };
        let mut reply = json!({"status": "ok", "seconds": elapsed.as_secs_f64(), "on_inputs": time.inputs.is_some()});
        if time.outputs {
            let mut free = time.free;
            let tensors = to_host(&mut self.library, outputs, &loaded.function.outputs)?;
            reply["tensors"] = json!(self.write(tensors, &mut free)?);
        }
        Ok(reply)
    }

    fn read_one(&self, tensor: &SharedTensor, value: &Value, view: Option<&View>) -> Result<Tensor> {
        self.memory.read(tensor)?.behind(view).to_tensor(&value.layout)
    }

    fn read(&self, tensors: &[SharedTensor], values: &[Value], views: &[Option<View>]) -> Result<Vec<Tensor>> {
        let pairs = one_each(tensors, values)?.enumerate();
        pairs.map(|(at, (tensor, value))| self.read_one(tensor, value, view_at(views, at))).collect()
    }

    fn read_seeds(
        &self,
        seeds: &[Option<SharedTensor>],
        values: &[Value],
        views: &[Option<View>],
    ) -> Result<Vec<Option<Tensor>>> {
        let read = |(at, (seed, value)): (usize, (&Option<SharedTensor>, &Value))| {
            seed.as_ref().map(|seed| self.read_one(seed, value, view_at(views, at))).transpose()
        };
        one_each(seeds, values)?.enumerate().map(read).collect()
    }

    fn write(&self, tensors: Vec<HostTensor>, free: &mut u64) -> Result<Vec<SharedTensor>> {
        tensors.into_iter().map(|tensor| self.memory.write(tensor, free)).collect()
    }
}

fn view_at(views: &[Option<View>], position: usize) -> Option<&View> {
    views.get(position)?.as_ref()
}

fn one_each<'a, T>(entries: &'a [T], values: &'a [Value]) -> Result<impl Iterator<Item = (&'a T, &'a Value)>> {
    if entries.len() != values.len() {
        return Err(Failure::error(format!("the request has {} tensors for {} values", entries.len(), values.len())));
    }
    Ok(entries.iter().zip(values))
}

fn to_host(library: &mut Library, tensors: Vec<Rc<Tensor>>, values: &[Value]) -> Result<Vec<HostTensor>> {
    let pairs = tensors.into_iter().zip(values);
    pairs
        .map(|(tensor, value)| HostTensor::from_tensor(&*fetched(&mut library.engine, tensor)?, &value.layout))
        .collect()
}

fn not_loaded(id: u64) -> Failure {
    Failure::error(format!("no program is loaded with id {id}"))
}
