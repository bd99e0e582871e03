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
        let v0 = session.variable_from(Tensor::from_vec_col_major(Vec::<usize>::from([4, 4]), Vec::<Complex<f64>>::from([Complex { re: 10.942448470795064, im: 9.994014485963234 }, Complex { re: 0.6012346361127986, im: 0.730803372317927 }, Complex { re: 0.6949165090825329, im: 0.6206529418456064 }, Complex { re: -0.7655660778822467, im: 0.8605979720848944 }, Complex { re: -0.6820865526506141, im: 0.5210999388307019 }, Complex { re: -8.595648023133693, im: 6.985082907406001 }, Complex { re: 0.6196105920115349, im: 0.9032693188342276 }, Complex { re: 0.6386586244146554, im: 0.5768752896615132 }, Complex { re: 0.5264108037524053, im: 0.5486153520744874 }, Complex { re: -0.8056655080842617, im: -0.847849382019776 }, Complex { re: -11.541668655291648, im: 10.935669631729434 }, Complex { re: 0.6664765107924686, im: 0.7184157478110046 }, Complex { re: 0.5155700899750798, im: 0.8590194413469381 }, Complex { re: -0.958772404672168, im: 0.7644865539461971 }, Complex { re: 0.7466118900990971, im: 0.9358200074407876 }, Complex { re: 10.416249862946652, im: 11.216438041098973 }]))?)?;
        let v1 = session.constant_from(Tensor::from_vec_col_major(Vec::<usize>::from([4, 4]), Vec::<Complex<f64>>::from([Complex { re: -0.7868164029990227, im: -0.5030676090812183 }, Complex { re: -0.5705006783765743, im: 0.5975313387995317 }, Complex { re: -0.6020345360638141, im: 0.8730142859222361 }, Complex { re: -0.7285749624369791, im: -0.6487678218550085 }, Complex { re: 0.9647395367126108, im: -0.5866428119850055 }, Complex { re: 0.6136635041701748, im: 0.7338559127292363 }, Complex { re: -0.5650421666925798, im: -0.7585761415115542 }, Complex { re: 0.8074850355871823, im: -0.8822316641688845 }, Complex { re: -0.7737799278971976, im: 0.9600693777737557 }, Complex { re: 0.8531873712436895, im: -0.7845339900194024 }, Complex { re: -0.7708792540297458, im: 0.5015433817740821 }, Complex { re: -0.8300506085320569, im: 0.8101795287721509 }, Complex { re: -0.9774243964236369, im: 0.6903125384946839 }, Complex { re: 0.6195790702796806, im: 0.9341460693872945 }, Complex { re: 0.7001344440494178, im: 0.8206852867717072 }, Complex { re: 0.9521768838245921, im: -0.9044022139554537 }]))?)?;
        let v2 = session.constant_from(Tensor::from_vec_col_major(Vec::<usize>::from([]), Vec::<Complex<f64>>::from([Complex { re: 0.595176910826746, im: -0.918143534477003 }]))?)?;
        let v3 = session.constant_from(Tensor::from_vec_col_major(Vec::<usize>::from([]), Vec::<f64>::from([-0.5334667949570947]))?)?;
        let (v4, v5) = session.slogdet(&v0)?;
        let v6 = runtime.vjp(session.engine(), &v5, &v0, &v3)?;
        let v7 = session.transpose(&v6, &[1, 0_usize][..])?;
        println!("{:?}", session.duplicate_value(&v7)?.as_slice::<Complex<f64>>()?);
        let got: Vec<Complex<f64>> = session.duplicate_value(&v7)?.as_slice::<Complex<f64>>()?.iter().map(|x| Complex::new(x.re as f64, x.im as f64)).collect();
        assert_eq!(got.len(), 16);
        assert!((got[10] - Complex::new(0.06725534079282244, 0.022471628253285608)).norm() <= 7.47e-15, "got {}", got[10]);
        assert!((got[15] - Complex::new(0.02346099398785207, -0.06967150844223906)).norm() <= 8.34e-15, "got {}", got[15]);
        assert!((got[5] - Complex::new(0.09523390236183885, 0.039163441201876495)).norm() <= 1.25e-14, "got {}", got[5]);
        assert!((got[0] - Complex::new(0.018047949589090544, -0.07368243051477807)).norm() <= 9.41e-15, "got {}", got[0]);
        assert!((got[9] - Complex::new(-0.0025488905212833297, 0.007439118004109382)).norm() <= 7.33e-15, "got {}", got[9]);
        assert!((got[13] - Complex::new(-0.001935331199017806, 0.007300227664989922)).norm() <= 7.58e-15, "got {}", got[13]);
        assert!((got[1] - Complex::new(-0.006774459153218804, -0.0022372946101305666)).norm() <= 7.47e-15, "got {}", got[1]);
        assert!((got[3] - Complex::new(0.006025599449198011, 0.0021275465171220987)).norm() <= 6.83e-15, "got {}", got[3]);
        Ok(())
    })
}
