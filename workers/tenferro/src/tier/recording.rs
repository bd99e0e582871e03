//! The eager tier, with each call written down as it is made. The script ends where tenferro first fails.

use std::rc::Rc;

use tenferro_ad::EagerTensor;
use tenferro_tensor::Tensor;

use super::eager::{Eager, with_tier};
use super::point::{Point, viewed};
use crate::call::{Call, Stack};
use crate::derivative::{Autodiff, Derivative, Seeded, differentiate, seeded};
use crate::failure::{Failure, Result, Status, catching_panics};
use crate::function::{Function, Gradient, Tier, Value};
use crate::layout::Layout;
use crate::library::Library;
use crate::protocol::Assertion;
use crate::script::{Script, method, tensor_literal};

pub struct Named {
    pub tensor: Rc<EagerTensor>,
    pub name: Rc<String>,
}

struct Recording<'a, 'b, 'engine> {
    eager: &'a mut Eager<'b, 'engine>,
    script: &'a mut Script,
}

/// A program that prints the value, or the derivative of that nesting.
pub fn source(
    library: &mut Library,
    function: &Function,
    point: Point,
    nesting: &str,
    assertions: &[Assertion],
) -> Result<String> {
    let mut script = Script::asserting(assertions);
    let record = |eager: &mut Eager<'_, '_>| Recording { eager, script: &mut script }.run(function, point, nesting);
    match with_tier(library, record) {
        Err(failure) if failure.status == Status::Unsupported => Err(failure),
        _ => Ok(script.text()),
    }
}

impl Recording<'_, '_, '_> {
    fn run(&mut self, function: &Function, point: Point, nesting: &str) -> Result<()> {
        let mut inputs = Vec::new();
        for (input, direction) in point.inputs.into_iter().zip(&point.directions) {
            inputs.push(self.leaf(input, direction.is_some())?);
        }
        if nesting.is_empty() {
            let outputs = self.invoke(function, inputs)?;
            outputs.iter().zip(&function.outputs).for_each(|(output, value)| self.print(output, value));
            return Ok(());
        }
        let (values, seeds) = match nesting.contains('r') {
            true => (&function.parameters, &point.directions),
            false => (&function.outputs, &point.cotangents),
        };
        let shown: Vec<_> = values.iter().zip(seeds).filter(|(_, seed)| seed.is_some()).map(|pair| pair.0).collect();
        let leaves = seeded(&inputs, self.seeds(point.directions)?);
        let cotangents = self.seeds(point.cotangents)?;
        let outputs = seeded(&self.invoke(function, inputs)?, viewed(self, cotangents, &point.viewers)?);
        for (derivative, value) in differentiate(self, nesting, &leaves, &outputs)?.iter().zip(shown) {
            match derivative {
                Some(derivative) => self.print(derivative, value),
                None => self.script.print_absence(),
            }
        }
        Ok(())
    }

    fn named(&mut self, expression: &str, tensor: Rc<EagerTensor>) -> Named {
        Named { tensor, name: self.script.bind(expression).into() }
    }

    /// Passes the outcome of a call on. One that failed or panicked is the script's last statement.
    fn attempt<T>(&mut self, expression: &str, call: impl FnOnce(&mut Eager<'_, '_>) -> Result<T>) -> Result<T> {
        catching_panics(|| call(self.eager)).inspect_err(|_| drop(self.script.bind(expression)))
    }

    fn leaf(&mut self, tensor: Tensor, varies: bool) -> Result<Rc<Named>> {
        let maker = if varies { "variable_from" } else { "constant_from" };
        let expression = format!("session.{maker}({})?", tensor_literal(&tensor)?);
        let leaf = if varies { self.eager.variable(tensor) } else { self.eager.constant(tensor) }?;
        Ok(self.named(&expression, leaf).into())
    }

    fn seeds(&mut self, seeds: Vec<Option<Tensor>>) -> Result<Vec<Option<Rc<Named>>>> {
        seeds.into_iter().map(|seed| seed.map(|seed| self.leaf(seed, false)).transpose()).collect()
    }

    fn print(&mut self, result: &Named, value: &Value) {
        let row_major = Layout::reversed(value.rank());
        let mut name = result.name.clone();
        if value.layout != row_major && result.tensor.shape().len() == value.rank() {
            name = self.script.bind(&method("transpose", &[name], &[&value.layout.positions(row_major.axes())])).into();
        }
        self.script.print(&name, result.tensor.dtype());
    }

    /// `kind` is "jvp" or "vjp", and `take` takes it by the one leaf.
    fn derivative(
        &mut self,
        kind: &str,
        [output, leaf, seed]: [&Named; 3],
        take: impl FnOnce(&mut Eager<'_, '_>, &[Seeded<EagerTensor>]) -> Result<Derivative<EagerTensor>>,
    ) -> Result<Derivative<Named>> {
        let expression = format!("runtime.{kind}(session.engine(), &{}, &{}, &{})?", output.name, leaf.name, seed.name);
        let leaves = [Seeded { tensor: leaf.tensor.clone(), seed: seed.tensor.clone() }];
        let derivative = self.attempt(&expression, |eager| take(eager, &leaves))?;
        Ok(derivative.map(|tensor| self.named(&expression, tensor).into()))
    }
}

impl Tier for Recording<'_, '_, '_> {
    type Tensor = Named;

    fn apply(&mut self, call: &Call, stack: &mut Stack<Named>) -> Result<()> {
        let (mut tensors, mut names) = stack.drain(..).map(|each| (each.tensor.clone(), each.name.clone())).unzip();
        let expression = (call.written)(self.script, &mut names)?;
        self.attempt(&expression, |eager| eager.apply(call, &mut tensors))?;
        let names = self.script.bind_all(&expression, tensors.len());
        stack.extend(tensors.into_iter().zip(names).map(|(tensor, name)| Named { tensor, name: name.into() }.into()));
        Ok(())
    }

    fn value_and_grad(&mut self, _: &Gradient, _: Stack<Named>) -> Result<Stack<Named>> {
        Err(Failure::unsupported("the worker writes no source for a program's own gradient"))
    }
}

impl Autodiff<Named> for Recording<'_, '_, '_> {
    fn jvp(&mut self, output: &Named, leaves: &[Seeded<Named>]) -> Result<Derivative<Named>> {
        let mut sum = None;
        for leaf in leaves {
            let term = self
                .derivative("jvp", [output, &leaf.tensor, &leaf.seed], |eager, one| eager.jvp(&output.tensor, one))?;
            sum = self.accumulate(sum, term)?;
        }
        Ok(sum)
    }

    fn vjp(&mut self, output: &Named, cotangent: &Named, leaves: &[Seeded<Named>]) -> Result<Vec<Derivative<Named>>> {
        let by_leaf = |leaf: &Seeded<Named>| {
            self.derivative("vjp", [output, &leaf.tensor, cotangent], |eager, one| {
                Ok(eager.vjp(&output.tensor, &cotangent.tensor, one)?.remove(0))
            })
        };
        leaves.iter().map(by_leaf).collect()
    }

    fn add(&mut self, left: &Named, right: &Named) -> Result<Named> {
        let sum = self.eager.add(&left.tensor, &right.tensor)?;
        Ok(self.named(&method("add", &[left.name.clone(), right.name.clone()], &[]), sum.into()))
    }
}
