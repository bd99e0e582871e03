//! The mode `compiled`: graphs are traced, compiled and prepared once, and called from concrete code.

use std::rc::Rc;

use tenferro_runtime::{ExecutionEngine, Prepared};
use tenferro_tensor::{Tensor, TensorRead};

use super::traced::{Graph, Source, Traced, leaf};
use super::{Point, Tier};
use crate::call::{Call, Stack, once};
use crate::derivative::{Derivative, differentiate, seeded};
use crate::device::{IS_CARD, placed};
use crate::failure::Result;
use crate::function::{Function, Gradient};
use crate::library::Library;

pub struct Executable {
    sources: Vec<Source<Tensor>>,
    prepared: Prepared,
}

fn inputs_of<'a>(sources: &'a [Source<Tensor>], arguments: &'a [Rc<Tensor>]) -> Vec<TensorRead<'a>> {
    let read = |source: &'a Source<Tensor>| match source {
        Source::Argument(position) => TensorRead::from_tensor(&arguments[*position]),
        Source::Constant(tensor) => TensorRead::from_tensor(tensor),
    };
    sources.iter().map(read).collect()
}

impl Executable {
    fn prepare(library: &mut Library, graph: Graph, arguments: &[Rc<Tensor>]) -> Result<Self> {
        let mut sources = Vec::new();
        for source in graph.sources {
            sources.push(match source {
                Source::Argument(position) => Source::Argument(position),
                Source::Constant(leaf) => {
                    let value = leaf.attached_value().expect("a constant has a value");
                    let tensor = value.tensor_read()?.tensor_view().duplicate()?;
                    Source::Constant(Rc::new(placed(&mut library.engine, tensor)?))
                }
            });
        }
        // Without inputs, it is prepared for the tensors that it was traced with, which lie on the host.
        let inputs = if IS_CARD { inputs_of(&sources, arguments) } else { Vec::new() };
        let prepared = library.runtime.prepare(&graph.compiled, &inputs, &[library.engine.target()])?;
        Ok(Self { sources, prepared })
    }

    fn run(&self, library: &mut Library, arguments: &[Rc<Tensor>]) -> Result<Stack<Tensor>> {
        let inputs = inputs_of(&self.sources, arguments);
        let outputs = library.runtime.run(&mut [&mut library.engine], &self.prepared, &inputs)?;
        outputs.into_iter().map(|output| Ok(Rc::new(output.into_tensor(&mut library.engine)?))).collect()
    }
}

/// Runs the functions that are not marked `compiled` on the concrete tier.
pub struct Host<'a>(pub &'a mut Library);

impl Tier for Host<'_> {
    type Tensor = Tensor;

    fn apply(&mut self, call: &Call, stack: &mut Stack<Tensor>) -> Result<()> {
        (call.plain)(&mut self.0.engine, stack)
    }

    fn value_and_grad(&mut self, gradient: &Gradient, arguments: Stack<Tensor>) -> Result<Stack<Tensor>> {
        let compile = || {
            let graph = Traced(&self.0.autodiff).gradient_graph(gradient)?;
            Executable::prepare(self.0, graph, &arguments)
        };
        once(&gradient.executable, compile)?.run(self.0, &arguments)
    }

    fn interprets(&self, function: &Function) -> bool {
        !function.compiled
    }

    fn invoke(&mut self, function: &Function, arguments: Stack<Tensor>) -> Result<Stack<Tensor>> {
        if self.interprets(function) {
            return function.interpret(self, arguments);
        }
        let compile = || {
            let graph = Traced(&self.0.autodiff).function_graph(function)?;
            Executable::prepare(self.0, graph, &arguments)
        };
        once(&function.executable, compile)?.run(self.0, &arguments)
    }
}

pub fn derivative(
    library: &mut Library,
    function: &Function,
    point: Point,
    nesting: &str,
) -> Result<Vec<Derivative<Tensor>>> {
    let seeds = |seeds: Vec<Option<Tensor>>| -> Result<Vec<_>> {
        seeds.into_iter().map(|seed| seed.map(leaf).transpose()).collect()
    };
    let mut tier = Traced(&library.autodiff);
    let inputs = point.inputs.into_iter().map(leaf).collect::<Result<Vec<_>>>()?;
    let leaves = seeded(&inputs, seeds(point.directions)?);
    let outputs = seeded(&tier.invoke(function, inputs)?, seeds(point.cotangents)?);
    let derivatives = differentiate(&mut tier, nesting, &leaves, &outputs)?;

    let present: Vec<_> = derivatives.iter().flatten().cloned().collect();
    if present.is_empty() {
        return Ok(vec![None; derivatives.len()]);
    }
    let mut tensors = Executable::prepare(library, Graph::compile(&[], &present)?, &[])?.run(library, &[])?.into_iter();
    Ok(derivatives.iter().map(|derivative| derivative.as_ref().and_then(|_| tensors.next())).collect())
}
