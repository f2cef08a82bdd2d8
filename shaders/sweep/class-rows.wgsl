// Counts the rows of each class. A row function for custom-sweep.wgsl.
// Reference: classRows in src/primitives/sweep/built-in.ts.

fn row(part: u32) {
  count_rows(label());
}
