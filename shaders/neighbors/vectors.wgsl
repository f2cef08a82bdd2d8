// A chunk's rows or a batch's queries, for the shaders that treat both alike.
//
// Needs     OF_ROWS
// Bindings  2 queries  read  vec4f[query][POINT_QUADS], as points

@group(0) @binding(2) var<storage, read> queries: array<vec4f>;

const NONE = 0xffffffffu;

fn vector_quad(index: u32, quad: u32) -> vec4f {
  // Every shader takes the same three bindings.
  _ = &space;
  _ = &rows;
  _ = &queries;
  if OF_ROWS { return point_quad(index, quad); }
  return queries[index * POINT_QUADS + quad];
}
