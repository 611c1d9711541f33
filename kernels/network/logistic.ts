/** Turns the margin of each row in `batch` into the logistic loss's gradient by it. With `weights` 0, every row weighs 1. */
export function logisticGradients(
  from: usize,
  to: usize,
  _thread: usize,
  batch: usize,
  labels: usize,
  weights: usize,
  margins: usize,
): void {
  for (let at = from * 4; at < to * 4; at += 4) {
    const row = load<u32>(batch + at) * 4;
    const weight = weights ? <f64>load<f32>(weights + row) : 1.0;
    const probability = 1.0 / (1.0 + Math.exp(-(<f64>load<f32>(margins + at))));
    store<f32>(margins + at, <f32>(weight * (probability - <f64>load<f32>(labels + row))));
  }
}
