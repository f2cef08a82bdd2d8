// A row's label and weight. Twin: assembly/boost/task.ts.
//
// Needs     task.wgsl
//           rows     the chunk
//           lookups  u32[]: the table of gradients.wgsl, then the class of each of the chunk's label codes

fn cell_of(row: u32, slot: u32) -> f32 {
  return bitcast<f32>(rows[quad_index(row, slot / 4u)][slot % 4u]);
}

fn class_of(row: u32) -> u32 {
  return lookups[EXP_TABLE_LENGTH + u32(cell_of(row, task.label_slot))];
}

// The factor is a power of two, so a fused multiply-add gives the same bits.
fn number_of(row: u32) -> f32 {
  return cell_of(row, task.label_slot) * task.label_factor - task.label_centre;
}

fn weight_of(row: u32) -> f32 {
  if task.weight_slot == NONE { return 1.0; }
  return cell_of(row, task.weight_slot) * task.weight_factor;
}
