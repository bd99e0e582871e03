//! The loop of `benchmarks/overhead/loop.py`, as a user of tenferro would write it, behind the least of the protocol.

use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::FromRawFd;
use std::os::unix::{fs::FileExt, net::UnixStream};
use std::time::Instant;

use serde_json::{Value, json};
use tenferro_ad::{EagerRuntime, EagerSession, EagerTensor};
use tenferro_cpu::CpuEngine;
use tenferro_runtime::TensorSessionOpsExt;
use tenferro_tensor::Tensor;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const STEPS: usize = 200;

fn plain_loop(inputs: &[Tensor], engine: &mut CpuEngine) -> Result<Tensor> {
    let [start, a, b, c] = inputs else { return Err("expected four inputs".into()) };
    let mut step = |x: &Tensor| a.matmul(x, engine)?.tanh(engine)?.mul(b, engine)?.add(c, engine);
    let mut x = step(start)?;
    for _ in 1..STEPS {
        x = step(&x)?;
    }
    Ok(x)
}

fn eager_loop(inputs: &[EagerTensor], session: &mut EagerSession<'_>) -> Result<EagerTensor> {
    let [start, a, b, c] = inputs else { return Err("expected four inputs".into()) };
    let mut x = start.clone();
    for _ in 0..STEPS {
        x = session.matmul(a, &x)?;
        x = session.tanh(&x)?;
        x = session.mul(&x, b)?;
        x = session.add(&x, c)?;
    }
    Ok(x)
}

fn timed<T>(warmups: u64, calls: u64, mut call: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    for _ in 0..warmups {
        black_box(call()?);
    }
    let start = Instant::now();
    for _ in 1..calls {
        black_box(call()?);
    }
    let output = call()?;
    Ok((start.elapsed().as_secs_f64(), output))
}

/// Between row-major and column-major.
fn turned(x: &[f64]) -> Vec<f64> {
    vec![x[0], x[2], x[1], x[3]]
}

fn number(value: &Value) -> Result<u64> {
    Ok(value.as_u64().ok_or("expected a number")?)
}

fn read(memory: &File, tensor: &Value) -> Result<Tensor> {
    let mut elements = [0.0; 4];
    memory.read_exact_at(bytemuck::cast_slice_mut(&mut elements), number(&tensor["offset"])?)?;
    Ok(Tensor::from_vec_col_major(vec![2, 2], turned(&elements))?)
}

fn main() -> Result<()> {
    // SAFETY: assay opens both descriptors for this process, and nothing else here takes them.
    let (socket, memory) = unsafe { (UnixStream::from_raw_fd(3), File::from_raw_fd(4)) };
    let send = |message: Value| (&socket).write_all(format!("{message}\n").as_bytes());
    let (mut engine, runtime) = (CpuEngine::serial(), EagerRuntime::new()?);
    let (mut plain, mut eager) = (Vec::new(), Vec::new());
    send(json!({"assay_worker": 1, "library": "tenferro, by hand", "version": "1", "threads": 1}))?;
    for line in BufReader::new(&socket).lines() {
        let request: Value = serde_json::from_str(&line?)?;
        if request["request"] != "time" {
            for input in request["inputs"].as_array().into_iter().flatten() {
                match request["mode"] == "eager" {
                    true => eager.push(runtime.constant_from(read(&memory, input)?)?),
                    false => plain.push(read(&memory, input)?),
                }
            }
            send(json!({"status": "ok", "prepare_seconds": 0}))?;
            continue;
        }
        let warmups = number(&request["warmups"])?;
        let (calls, free) = (number(&request["calls"])?, number(&request["free"])?);
        let (seconds, output) = if eager.is_empty() {
            timed(warmups, calls, || plain_loop(&plain, &mut engine))?
        } else {
            runtime.with_eager_session(&mut engine, |session| -> Result<_> {
                let (seconds, output) = timed(warmups, calls, || eager_loop(&eager, session))?;
                Ok((seconds, session.duplicate_value(&output)?))
            })?
        };
        memory.write_all_at(bytemuck::cast_slice(&turned(output.as_slice()?)), free)?;
        let tensors = json!([{"dtype": "float64", "shape": [2, 2], "offset": free}]);
        send(json!({"status": "ok", "seconds": seconds, "tensors": tensors}))?;
    }
    Ok(())
}
