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
        let v0 = session.variable_from(Tensor::from_vec_col_major(Vec::<usize>::from([1, 2]), Vec::<f64>::from([-0.73160938383451, -0.5890356923734412]))?)?;
        let v1 = session.variable_from(Tensor::from_vec_col_major(Vec::<usize>::from([3, 2, 4]), Vec::<f64>::from([-0.7797596532970494, 0.9883781150343269, 0.8139454114502844, 0.8729097693093049, -0.5460359775552237, 0.5993258177913605, 0.7703186267497447, -0.9941707147003298, -0.8814548548262469, 0.8337240128541731, -0.693095053534285, -0.7226482866563038, 0.7730725298030219, -0.9453283169111248, -0.7434286934068026, -0.8020040124811338, -0.913685001084664, -0.5592634294604841, 0.6152328885370358, -0.5701988851089256, -0.5709024497073648, -0.6379529006911011, -0.7988845848900564, 0.5165613423821583]))?)?;
        let v2 = session.constant_from(Tensor::from_vec_col_major(Vec::<usize>::from([1, 2]), Vec::<f64>::from([-0.7868164029990227, -0.5030676090812183]))?)?;
        let v3 = session.constant_from(Tensor::from_vec_col_major(Vec::<usize>::from([3, 2, 4]), Vec::<f64>::from([0.653860255947512, 0.9447312578355977, -0.5420017734802487, 0.7577070363353317, 0.6098128289310388, 0.6883942896018068, -0.9532268490839527, -0.6815758373618556, -0.5764346349704353, 0.8407981022689506, -0.5319320597047873, -0.6684561311213165, 0.7708563310278372, 0.6285792510046405, -0.8795366091525272, -0.6881756294760691, -0.9741271955860601, 0.8885655619853912, 0.5943754770656721, 0.5885165307378544, -0.9342109646004821, 0.651031849012833, -0.7844773238203158, -0.909090547864601]))?)?;
        let v4 = session.constant_from(Tensor::from_vec_col_major(Vec::<usize>::from([2, 2, 4]), Vec::<f64>::from([0.5241122807868746, -0.6108123683936024, 0.6608300059609976, -0.8868023803172944, -0.7923569193743973, 0.6734087916624644, -0.6154374242867304, -0.7249898904268275, -0.8051239070990264, 0.5651972904209005, -0.7607265180567768, 0.659296081880265, 0.9345946935045791, 0.9935348635248589, -0.8420288668176907, -0.7519407109936214]))?)?;
        let v5 = session.einsum_notation(&[&v0, &v1], &EinsumNotation { inputs: vec![vec![Label(1), Label(0), Ellipsis], vec![Label(1), Label(3), Label(2), Ellipsis]], output: vec![Label(0), Label(3), Label(2), Ellipsis] })?;
        let v6 = runtime.vjp(session.engine(), &v5, &v0, &v4)?;
        let v7 = runtime.vjp(session.engine(), &v5, &v1, &v4)?;
        println!("{:?}", session.duplicate_value(&v6)?.as_slice::<f64>()?);
        let got: Vec<Complex<f64>> = session.duplicate_value(&v6)?.as_slice::<f64>()?.iter().map(|x| Complex::new(*x as f64, 0.0)).collect();
        assert_eq!(got.len(), 2);
        assert!((got[0] - Complex::new(5.133274193159748, 0.0)).norm() <= 3.27e-13, "got {}", got[0]);
        assert!((got[1] - Complex::new(-3.616201121006056, 0.0)).norm() <= 2.46e-13, "got {}", got[1]);
        println!("{:?}", session.duplicate_value(&v7)?.as_slice::<f64>()?);
        let got: Vec<Complex<f64>> = session.duplicate_value(&v7)?.as_slice::<f64>()?.iter().map(|x| Complex::new(*x as f64, 0.0)).collect();
        assert_eq!(got.len(), 24);
        assert!((got[0] - Complex::new(-0.023655176479597945, 0.0)).norm() <= 5.98e-14, "got {}", got[0]);
        assert!((got[1] - Complex::new(-0.023655176479597945, 0.0)).norm() <= 4.42e-14, "got {}", got[1]);
        assert!((got[2] - Complex::new(-0.023655176479597945, 0.0)).norm() <= 3.80e-14, "got {}", got[2]);
        assert!((got[3] - Complex::new(0.038888820608132216, 0.0)).norm() <= 5.64e-14, "got {}", got[3]);
        assert!((got[4] - Complex::new(0.038888820608132216, 0.0)).norm() <= 6.16e-14, "got {}", got[4]);
        assert!((got[5] - Complex::new(0.038888820608132216, 0.0)).norm() <= 4.46e-14, "got {}", got[5]);
        Ok(())
    })
}
