// Multiplies f16 rows and anchors on tensor cores. A product is minus a lower bound (halve.wgsl), so the greatest wins. For
// each row and group of 32 anchors it finds the top product, and unless that is surely too low, a bit for each anchor near
// it and the best of the rest. The main function is in multiply-narrow.wgsl or multiply-wide.wgsl.
//
// Needs     SUBGROUP, SIDE  a subgroup's invocations, and the side of the square matrices that it multiplies
//           ROW_FRAGMENTS   SUBGROUP / SIDE;  GROUP_FRAGMENTS  32 / SIDE
//           stage           workgroup memory, whose start holds a line of products for each invocation
// Shape     Lines in workgroup memory have an odd stride, and anchors are the left factor, so that no access has a bank conflict.

enable f16;
enable subgroups;
enable chromium_experimental_subgroup_matrix;
diagnostic(off, chromium.subgroup_matrix_uniformity);

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<storage, read> listed: array<u32>;
@group(0) @binding(2) var<storage, read> row_halves: array<vec4u>;
@group(0) @binding(3) var<storage, read> anchor_halves: array<vec4u>;
@group(0) @binding(4) var<storage, read> facts: array<RowFacts>;
@group(0) @binding(5) var<storage, read> groups: array<Group>;
@group(0) @binding(6) var<storage, read_write> findings: array<u32>;

alias Left = subgroup_matrix_left<f16, SIDE, SIDE>;
alias Right = subgroup_matrix_right<f16, SIDE, SIDE>;
alias Products = subgroup_matrix_result<f32, SIDE, SIDE>;

const SIDE_OCTETS = SIDE / 8;
const PRODUCT_STRIDE = 9;

fn row_at(place: u32) -> u32 {
  return listed[batch.first + min(place, batch.row_count - 1u)];
}

// No anchor whose product is below `limit` can win. Returns that limit, raised by what this group shows.
fn scan(lane: u32, place: u32, group: u32, errors: vec3f, limit: f32) -> f32 {
  if place >= batch.row_count || 32u * group >= batch.anchor_count { return limit; }
  let margin = margin_of(errors, groups[group].errors);
  var tops = vec4f(NOTHING);
  //#unroll i 8
  let products_$i = bitcast<vec4f>(stage[lane * PRODUCT_STRIDE + $i]);
  tops = max(tops, products_$i);
  //#end
  let top = max(max(tops.x, tops.y), max(tops.z, tops.w));
  findings[finding_index(batch, group, TOP, place)] = bitcast<u32>(top);
  // decide.wgsl computes its limit anew, and must not find this group above it however either is rounded.
  if top < limit - 0x1p-18f * (abs(limit) + errors.y * errors.y) - margin { return limit; }

  let raised = max(limit, top - margin);
  var near = 0u;
  var rest = NOTHING;
  //#unroll i 8
  //#unroll j 4
  if products_$i[$j] >= raised { near |= 1u << (4 * $i + $j); } else { rest = max(rest, products_$i[$j]); }
  //#end
  //#end
  findings[finding_index(batch, group, REST, place)] = bitcast<u32>(rest);
  findings[finding_index(batch, group, NEAR, place)] = near;
  return raised;
}
