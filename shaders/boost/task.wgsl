// What the training shaders know of a fit. Layout: packTask in src/algorithms/boost/packing.ts.
// Twin: assembly/boost/task.ts.

struct Task {
  row_count: u32,
  // Of one row's bins.
  word_count: u32,
  // 0 for a number, 1 for two classes, else one for each class.
  class_scores: u32,
  label_slot: u32,
  weight_slot: u32,
  has_keys: u32,
  // The score that the growing tree adds to.
  output: u32,
  node_count: u32,
  depth: u32,
  sample_key: u32,
  sample_limit: u32,
  stripes_per_group: u32,
  label_factor: f32,
  label_centre: f32,
  weight_factor: f32,
  gradient_scale: f32,
  hessian_scale: f32,
}

@group(0) @binding(0) var<uniform> task: Task;
