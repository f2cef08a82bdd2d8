// What a job's `row` function sees of its row, for sweep.wgsl and by-row.wgsl.
//
// Bindings  1 rows       read     the chunk
//           2 transform  read     vec2f[COLUMNS]: what to subtract from a stored cell, what to multiply it by
//           3 class_of   read     u32 for each code of the label's slot
//           5 peaks      write    u32[PEAKS]
//           6 slots      read     u32[COLUMNS], not needed where the columns are the first slots IN_ORDER
//           7 model      read     declared with the job's own names

@group(0) @binding(1) var<storage, read> rows: array<u32>;
@group(0) @binding(2) var<storage, read> transform: array<vec2f, COLUMNS>;
@group(0) @binding(3) var<storage, read> class_of: array<u32>;
@group(0) @binding(5) var<storage, read_write> peaks: array<atomic<u32>, PEAKS>;
@group(0) @binding(6) var<storage, read> slots: array<u32, COLUMNS>;

var<private> own_part: u32;
var<private> own_start: u32;
var<private> own_step: u32;
var<private> own_bits: u32;
var<private> own_transform: vec2f;
var<private> own_peaks: array<u32, PEAKS>;

// A batch's first row lies `own_start` words into the chunk, and each other row a constant `step` beyond it.
fn slot_bits(step: u32, slot: u32) -> u32 {
  return rows[own_start + quad_index(0u, slot / 4u) * 4u + slot % 4u + step];
}

fn slot_of(column: u32) -> u32 {
  if IN_ORDER { return column; }
  return slots[column];
}

// Notes an index for the combiner to judge, and makes it safe.
fn checked(peak: u32, index: u32, count: u32) -> u32 {
  own_peaks[peak] = max(own_peaks[peak], index);
  return min(index, count - 1u);
}

fn cell_bits(column: u32) -> u32 {
  if BY_COLUMN && column == own_part { return own_bits; }
  return slot_bits(own_step, slot_of(checked(0u, column, COLUMNS)));
}

fn cell_value(column: u32) -> f32 {
  let bits = cell_bits(column);
  var change = own_transform;
  if !BY_COLUMN || column != own_part { change = transform[min(column, COLUMNS - 1u)]; }
  return select((bitcast<f32>(bits) - change.x) * change.y, 0.0, HAS_GAPS && is_missing(bits));
}

fn row_class() -> u32 {
  return class_of[u32(bitcast<f32>(slot_bits(own_step, LABEL_SLOT)))];
}

// A binding that the job leaves unused would drop out of the layout.
fn keep_bindings() {
  _ = &rows;
  _ = &transform;
  _ = &class_of;
  _ = &slots;
  _ = &model;
}
