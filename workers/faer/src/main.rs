//! assay's worker for faer. `docs/rivals.md` says how it uses the library.

mod ops;
mod sdk {
    include!(concat!(env!("ASSAY_WORKERS"), "/rust_sdk/mod.rs"));
}
mod tensor;

use std::process::ExitCode;
use std::rc::Rc;

use faer::{Par, c64};

use sdk::{Call, Kernel, Library, Result, Type};
use tensor::Tensor;

struct Faer;

impl Library for Faer {
    type Tensor = Tensor;

    const NAME: &str = "faer";
    const VERSION: Option<&str> = option_env!("ASSAY_FAER_VERSION");
    const OPS: &[&str] = ops::NAMES;
    const SETUP: &[(&str, &str)] = &[("parallelism", "Par::Seq on one thread, and Par::rayon on more")];

    fn start(threads: usize) -> Self {
        // SAFETY: no other thread exists yet. The variable sizes rayon's pool, which `Par` does not.
        unsafe { std::env::set_var("RAYON_NUM_THREADS", threads.to_string()) };
        faer::set_global_parallelism(if threads == 1 { Par::Seq } else { Par::rayon(threads) });
        Self
    }

    fn import(of: &Type, bytes: &[u8]) -> Result<Tensor> {
        Tensor::import(of, bytes)
    }

    fn export(tensor: &Tensor) -> (Type, Vec<u8>) {
        tensor.export()
    }

    fn kernel(&self, call: &Call) -> Result<Kernel<Tensor>> {
        call.operands.iter().chain(&call.results).try_for_each(|of| Tensor::admit(of))?;
        if call.operands[0].dtype == "float64" { ops::kernel::<f64>(call) } else { ops::kernel::<c64>(call) }
    }

    fn materialise(tensor: Rc<Tensor>) -> Rc<Tensor> {
        if tensor.is_transposed { Rc::new(tensor.dense()) } else { tensor }
    }
}

fn main() -> ExitCode {
    sdk::serve::<Faer>()
}
