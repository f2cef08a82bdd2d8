// A row's gradient and hessian as integers. A device's own exp and division are only nearly right, and differ between
// devices. So this uses integers, a table, and float products that no addition follows. Twin: assembly/boost/gradients.ts.
//
// Needs     labels.wgsl
//           scores  f32[score][row_count]. With many classes two more lines follow: the row's top score, and `reciprocal`
//                   of its total

// A total of exponentials counts in 2^-22, which leaves room for 1,000 classes. A probability counts in 2^-24.
const TERM_ONE = 0x1p22f;
const CERTAIN = 0x1000000;

// e^-distance, with the distance cut to 16 bits after the point.
fn decay(distance: f32) -> f32 {
  let steps = u32(min(distance, 31.0) * 0x1p16f);
  return bitcast<f32>(lookups[steps >> 10u]) * bitcast<f32>(lookups[2048u + (steps & 1023u)]);
}

fn term_of(decayed: f32) -> u32 {
  return u32(round(decayed * TERM_ONE));
}

// floor(2^46 / total), exactly. The estimate is too low by under total + 2^27 after multiplying back, and that
// remainder fits 32 bits, in which 2^46 is 0.
fn reciprocal(total: u32) -> f32 {
  let estimate = u32(0x1.ffffep45f / f32(total));
  return f32(estimate + (0u - estimate * total) / total);
}

fn probability_of(row: u32, score: f32) -> i32 {
  if task.class_scores == 1u {
    let odds = decay(abs(score));
    let lesser = i32(round(odds * reciprocal(u32(TERM_ONE) + term_of(odds))));
    return select(lesser, CERTAIN - lesser, score > 0.0);
  }
  let at = task.class_scores * task.row_count + row;
  return i32(round(decay(scores[at] - score) * scores[at + task.row_count]));
}

fn gradient_of(row: u32) -> vec2i {
  let score = scores[task.output * task.row_count + row];
  var pair: vec2f;
  if task.class_scores == 0u {
    pair = vec2f(score - number_of(row), 1.0);
  } else {
    let probability = probability_of(row, score);
    let is_own = class_of(row) == select(task.output, 1u, task.class_scores == 1u);
    pair = vec2f(f32(probability - select(0, CERTAIN, is_own)), f32(probability) * f32(CERTAIN - probability));
  }
  return vec2i(round(pair * (weight_of(row) * vec2f(task.gradient_scale, task.hessian_scale))));
}
