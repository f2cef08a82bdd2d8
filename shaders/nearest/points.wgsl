// Stored rows as points, and the shared distance function. Every shader of the search starts with this.
// Reference: squaredDistance in src/primitives/nearest/reference.ts.
//
// Needs     FEATURES, POINT_QUADS  the features, and the vec4s that hold them. Points and anchors end in zeros
//           PREFIX                 whether the features are a row's first slots
//           RAGGED                 whether other slots share the last of those quads
//           WEIGHTED, WEIGHT_SLOT
// Bindings  0 space  read  see spaceBytes in src/primitives/nearest/webgpu/points.ts
//           1 rows   read  the chunk

struct FeatureQuad {
  factors: vec4f,
  sum_scales: vec4f,
  slots: vec4u,
}

struct Space {
  row_count: u32,
  // The compiler cannot know this, so it cannot fuse a point's rounding into the next operation.
  zero: f32,
  weight_factor: f32,
  quads: array<FeatureQuad, POINT_QUADS>,
}

//#if UNIFORM_SPACE
@group(0) @binding(0) var<uniform> space: Space;
//#else
@group(0) @binding(0) var<storage, read> space: Space;
//#end
@group(0) @binding(1) var<storage, read> rows: array<vec4u>;

const MAX_F32 = 0x1.fffffep127f;
const UNIT_SCALE = 0x1p46f;

fn stored_cell(row: u32, slot: u32) -> u32 {
  return rows[quad_index(row, slot / 4u)][slot % 4u];
}

fn slot_of(feature: u32) -> u32 {
  if PREFIX { return feature; }
  return space.quads[feature / 4u].slots[feature % 4u];
}

fn stored_quad(row: u32, quad: u32) -> vec4u {
  var cells: vec4u;
  if PREFIX {
    cells = rows[quad_index(row, quad)];
    if !RAGGED { return cells; }
  } else {
    let slots = space.quads[quad].slots;
    cells = vec4u(stored_cell(row, slots.x), stored_cell(row, slots.y), stored_cell(row, slots.z), stored_cell(row, slots.w));
  }
  return select(vec4u(), cells, 4u * quad + vec4u(0, 1, 2, 3) < vec4u(FEATURES));
}

fn to_point(cells: vec4u, quad: u32) -> vec4f {
  return fma(bitcast<vec4f>(cells), space.quads[quad].factors, vec4f(space.zero));
}

fn point_quad(row: u32, quad: u32) -> vec4f {
  return to_point(stored_quad(row, quad), quad);
}

fn weight_of(row: u32) -> f32 {
  if !WEIGHTED { return 1.0; }
  return bitcast<f32>(stored_cell(row, WEIGHT_SLOT)) * space.weight_factor;
}

fn add_products(sum: f32, left: vec4f, right: vec4f) -> f32 {
  var total = fma(left.x, right.x, sum);
  if FEATURES > 1 { total = fma(left.y, right.y, total); }
  if FEATURES > 2 { total = fma(left.z, right.z, total); }
  if FEATURES > 3 { total = fma(left.w, right.w, total); }
  return total;
}

// A squared distance is this, over the quads in order, from 0.
fn add_squares(sum: f32, point: vec4f, anchor: vec4f) -> f32 {
  let difference = point - anchor;
  return add_products(sum, difference, difference);
}
