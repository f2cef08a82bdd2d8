// A dispatch of more than 65,535 workgroups is folded into two axes (foldGrid in src/backends/webgpu/commands.ts).
// The last few numbers may lie past the work.
fn workgroup_number(id: vec3u, count: vec3u) -> u32 {
  return id.y * count.x + id.x;
}
