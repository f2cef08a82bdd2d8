// A row's label cell. With HAS_FOLD, a row of another fold has a missing one.
//
// Needs     params.label_slot
// Bindings  5 folds  read  the fold that counts, then each row's fold as a byte

//#if HAS_FOLD
@group(0) @binding(5) var<storage, read> folds: array<u32>;
//#end

fn label_bits(row: u32) -> u32 {
  //#if HAS_FOLD
  if extractBits(folds[1u + row / 4u], row % 4u * 8u, 8u) != folds[0] { return 0xffffffffu; }
  //#end
  return cell_bits(row, params.label_slot);
}
