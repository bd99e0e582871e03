//! A function with its kernels chosen and its constants built, and how it is run.

use std::rc::Rc;

use super::program::{Function, Program};
use super::{Call, Failure, Kernel, Library, Result};

struct Step<Tensor> {
    kernel: Kernel<Tensor>,
    operands: Vec<usize>,
    results: Vec<usize>,
    /// The values that nothing reads later. A program written by hand would free them here too.
    dying: Vec<usize>,
}

pub struct Plan<Tensor> {
    steps: Vec<Step<Tensor>>,
    outputs: Vec<usize>,
    values: Vec<Option<Rc<Tensor>>>,
    // These two keep their room between steps, so that the plan itself allocates nothing in the timer.
    operands: Vec<Rc<Tensor>>,
    results: Vec<Rc<Tensor>>,
}

fn kernel_of<L: Library>(library: &L, program: &Program, call: &Call) -> Result<Kernel<L::Tensor>> {
    match call.op {
        "constant" => {
            let constant = Rc::new(L::import(call.results[0], &call.constant_bytes()?)?);
            Ok(Box::new(move |_, results| {
                results.push(constant.clone());
                Ok(())
            }))
        }
        "call" => {
            let mut body = Plan::new(library, program, &program.functions[call.get::<usize>("function")?])?;
            Ok(Box::new(move |operands, results| body.run(operands, results)))
        }
        "loop" => {
            let mut body = Plan::new(library, program, &program.functions[call.get::<usize>("function")?])?;
            let (count, carried) = (call.get::<u64>("count")?, call.results.len());
            Ok(Box::new(move |operands, results| {
                let mut state = operands.to_vec();
                for _ in 0..count {
                    body.run(&state, results)?;
                    state.splice(..carried, results.drain(..));
                }
                results.extend(state.drain(..carried));
                Ok(())
            }))
        }
        op if L::OPS.contains(&op) => library.kernel(call),
        op => Err(Failure::Unsupported(format!("the worker for {} has no {op}", L::NAME))),
    }
}

impl<Tensor: 'static> Plan<Tensor> {
    pub fn new<L: Library<Tensor = Tensor>>(library: &L, program: &Program, function: &Function) -> Result<Self> {
        let mut is_read_later = vec![false; function.values.len()];
        for &output in &function.outputs {
            is_read_later[output] = true;
        }
        let mut steps = Vec::new();
        for node in function.nodes.iter().rev() {
            let touched = node.operands.iter().chain(&node.results).copied();
            steps.push(Step {
                kernel: kernel_of(library, program, &Call::new(node, function))?,
                operands: node.operands.clone(),
                results: node.results.clone(),
                dying: touched.filter(|&value| !std::mem::replace(&mut is_read_later[value], true)).collect(),
            });
        }
        steps.reverse();
        let values = vec![None; function.values.len()];
        Ok(Self { steps, outputs: function.outputs.clone(), values, operands: Vec::new(), results: Vec::new() })
    }

    /// Appends the function's results to `outputs`.
    pub fn run(&mut self, inputs: &[Rc<Tensor>], outputs: &mut Vec<Rc<Tensor>>) -> Result<()> {
        let read = |value: &Option<Rc<Tensor>>| value.clone().expect("a value is written before it is read");
        for (value, input) in self.values.iter_mut().zip(inputs) {
            *value = Some(input.clone());
        }
        for step in &mut self.steps {
            self.operands.extend(step.operands.iter().map(|&number| read(&self.values[number])));
            let outcome = (step.kernel)(&self.operands, &mut self.results);
            self.operands.clear();
            outcome?;
            for (&number, result) in step.results.iter().zip(self.results.drain(..)) {
                self.values[number] = Some(result);
            }
            for &number in &step.dying {
                self.values[number] = None;
            }
        }
        outputs.extend(self.outputs.iter().map(|&number| read(&self.values[number])));
        self.values.fill(None);
        Ok(())
    }
}
