// Gives rows of equal features one twin: whichever of them came first. Twin: findTwins in assembly/neighbors/vectors.ts.
//
// Bindings  2 table  read and write  zeros, more than the rows; then row + 1 at a row's hash, or further on
//           3 twins  write           u32[row]

@group(0) @binding(2) var<storage, read_write> table: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> twins: array<u32>;

fn are_equal(left: u32, right: u32) -> bool {
  for (var quad = 0u; quad < POINT_QUADS; quad++) {
    if any(stored_quad(left, quad) != stored_quad(right, quad)) { return false; }
  }
  return true;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = workgroup_number(group, groups) * LANES + lane;
  if row >= space.row_count { return; }
  var hashes = vec4u(1, 2, 3, 4);
  for (var quad = 0u; quad < POINT_QUADS; quad++) {
    hashes = (hashes ^ stored_quad(row, quad)) * 0x9e3779b1u;
    hashes ^= hashes >> vec4u(15);
  }
  var slot = dot(hashes, vec4u(0x85ebca6bu, 0xc2b2ae35u, 0x27d4eb2fu, 0x165667b1u)) % arrayLength(&table);
  loop {
    let held = atomicLoad(&table[slot]);
    if held == 0u {
      atomicCompareExchangeWeak(&table[slot], 0u, row + 1u);
    } else if held == row + 1u || are_equal(held - 1u, row) {
      twins[row] = held - 1u;
      return;
    } else {
      slot = (slot + 1u) % arrayLength(&table);
    }
  }
}
