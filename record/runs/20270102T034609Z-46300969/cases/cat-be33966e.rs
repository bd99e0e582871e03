// Needs num-complex, and tenferro-ad, -cpu, -einsum, -fft, -linalg, -runtime and -tensor, with the feature `autodiff`
// where they have it. Results are printed in row-major order.
#![allow(unused)]
use num_complex::Complex;
use tenferro_ad::{AdContext, EagerRuntime};
use tenferro_einsum::{EagerSessionEinsumExt, EinsumAxis::*, EinsumNotation, EinsumSubscripts};
use tenferro_fft::{EagerSessionFftExt, FftNorm::*};
use tenferro_linalg::EagerSessionLinalgExt;
use tenferro_runtime::{CompareDir::*, DotGeneralConfig, GatherConfig, PadConfig, SliceConfig};
use tenferro_tensor::{DType::*, Tensor};

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let autodiff = AdContext::builder()
        .with_semantic_extension_rules(tenferro_einsum::semantic_ad_rules()?)?
        .with_semantic_extension_rules(tenferro_fft::semantic_ad_rules()?)?
        .with_semantic_extension_rules(tenferro_linalg::semantic_ad_rules()?)?
        .build()?;
    let runtime = EagerRuntime::with_ad_context(&autodiff)?;
    runtime.with_eager_session(&mut tenferro_cpu::CpuEngine::serial(), |session| {
        let v0 = session.variable_from(Tensor::from_vec_col_major(Vec::<usize>::from([3]), Vec::<f64>::from([3.3719341196652732, 3.454792293622833, -0.6218625272763671]))?)?;
        let v1 = session.constant_from(Tensor::from_vec_col_major(Vec::<usize>::from([3]), Vec::<f64>::from([-0.7868164029990227, -0.5030676090812183, 0.9647395367126108]))?)?;
        let v2 = session.constant_from(Tensor::from_vec_col_major(Vec::<usize>::from([3]), Vec::<f64>::from([0.5241122807868746, -0.6108123683936024, 0.6608300059609976]))?)?;
        let v3 = session.concatenate(&[&v0], 0)?;
        let v4 = runtime.vjp(session.engine(), &v3, &v0, &v2)?;
        Ok(())
    })
}
