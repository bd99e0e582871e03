//! assay's worker for HPTT. `docs/rivals.md` says how it uses the library.

mod plan;
mod sdk {
    include!(concat!(env!("ASSAY_WORKERS"), "/rust_sdk/mod.rs"));
}

use std::process::ExitCode;
use std::rc::Rc;

use plan::{Plan, Tensor};
use sdk::{Call, Kernel, Library, Result, Type};

/// Cargo reads `.cargo/config.toml` only if it is started in this crate's folder.
const HAS_AVX: bool = cfg!(target_arch = "x86_64") && option_env!("CXXFLAGS_x86_64_unknown_linux_gnu").is_some();

struct Hptt {
    threads: usize,
}

impl Library for Hptt {
    type Tensor = Tensor;

    const NAME: &str = "hptt";
    const VERSION: Option<&str> = option_env!("ASSAY_HPTT_VERSION");
    const OPS: &[&str] = &["contiguous", "permute", "transpose"];
    const SETUP: &[(&str, &str)] = &[("kernels", if HAS_AVX { "AVX" } else { "scalar" }), ("planning", "ESTIMATE")];

    fn start(threads: usize) -> Self {
        Self { threads }
    }

    fn import(of: &Type, bytes: &[u8]) -> Result<Tensor> {
        Tensor::new(of, bytes)
    }

    fn export(tensor: &Tensor) -> (Type, Vec<u8>) {
        (Type::clone(&tensor.of), tensor.bytes().to_vec())
    }

    fn kernel(&self, call: &Call) -> Result<Kernel<Tensor>> {
        if call.op == "contiguous" {
            // HPTT has no views, so each tensor is dense already.
            return Ok(Box::new(|operands, results| {
                results.push(operands[0].clone());
                Ok(())
            }));
        }
        let source = call.operands[0];
        call.require(source.bytes()? > 0 && !source.shape.is_empty(), "without axes or elements")?;
        call.require(i32::try_from(source.size()).is_ok(), "of 2³¹ elements or more")?;
        let mut plan = Plan::new(source, &call.permutation()?, self.threads)?;
        Ok(Box::new(move |operands, results| {
            results.push(Rc::new(plan.execute(&operands[0])?));
            Ok(())
        }))
    }
}

fn main() -> ExitCode {
    sdk::serve::<Hptt>()
}
