// A workgroup takes one token, and a lane one column of its key and value.

struct Arguments {
  start: u32, stop: u32,
  projected: u32, size: u32, heads: u32, starts: u32, length: u32, shares: u32,
  outGradients: u32, dotGradients: u32, gradients: u32, ends: u32,
}

const ROWS = 1u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let token = args.start + group.x;
  let place = token - word(args.starts + token);
  let end = word(args.ends + token);
  let step = 3u * args.size;
  for (var column = lane; column < args.size; column += LANES) {
    let head = column / (args.size / args.heads);
    var key = 0.0;
    var value = 0.0;
    for (var later = token; later < end; later++) {
      let at = (later * args.heads + head) * args.length + place;
      key += float(args.dotGradients + at) * float(args.projected + later * step + column);
      value += float(args.shares + at) * float(args.outGradients + later * args.size + column);
    }
    setFloat(args.gradients + token * step + args.size + column, key);
    setFloat(args.gradients + token * step + 2u * args.size + column, value);
  }
}
