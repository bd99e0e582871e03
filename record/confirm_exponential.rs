//! Times tenferro 0.9.0's eager gradient of a program that reads each value twice. It needs nothing of assay.

use std::error::Error;
use std::time::Instant;

use tenferro_ad::EagerRuntime;
use tenferro_cpu::CpuEngine;
use tenferro_tensor::Tensor;

fn main() -> Result<(), Box<dyn Error>> {
    let mut engine = CpuEngine::serial();
    let runtime = EagerRuntime::new()?;
    for steps in [4, 6, 8, 10, 12, 14] {
        // The first pass fills tenferro's caches.
        for is_timed in [false, true] {
            let start = Instant::now();
            let leaf = runtime.variable_from(Tensor::from_vec_col_major(vec![2, 2], vec![1.0, 3.0, 2.0, 4.0])?)?;
            let loss = runtime.with_eager_session(&mut engine, |session| {
                let mut a = leaf.clone();
                for _ in 0..steps {
                    let turned = session.transpose(&a, &[1, 0])?;
                    a = session.add(&a, &turned)?;
                }
                let squares = session.mul(&a, &a)?;
                session.reduce_sum(&squares, Some(&[0, 1]))
            })?;
            loss.backward(&mut engine)?;
            if is_timed {
                println!("{steps} steps: {:?}", start.elapsed());
            }
        }
    }
    Ok(())
}
