//! tenferro's engine for the first GPU that CUDA shows.

use serde_json::{Value, json};
use tenferro_gpu::cuda::{CudaEngine, cuda_devices, cuda_runtime_engine_registration};
use tenferro_runtime::{EngineId, EngineRegistration};

use super::Device;
use crate::failure::{Failure, Result};

impl Device for CudaEngine {
    const NAME: &str = "cuda";
    const BLAS: &str = "cuBLAS, cuTENSOR and cuSOLVER";

    fn start(_threads: usize) -> Result<Self> {
        let devices = cuda_devices()?;
        let first = devices.first().ok_or_else(|| Failure::error("tenferro sees no CUDA GPU"))?;
        Ok(Self::open(first.id())?)
    }

    fn registration(&self) -> Result<(EngineRegistration, EngineId)> {
        Ok((cuda_runtime_engine_registration(self)?, self.runtime_engine_id().clone()))
    }

    fn setup(&self) -> Value {
        json!({"TF32": "off"})
    }

    fn waiter(&self) -> impl Fn() -> Result<()> + use<> {
        let runtime = self.runtime().clone();
        move || Ok(runtime.synchronize()?)
    }
}
