// 64-bit sums in workgroup memory, flushed into the totals of totals.wgsl once. One holds 2^15 values of 48 bits.
//
// Needs     LOCAL_TOTALS  how many

// Low words first, then high words, so that neighbouring sums lie in different banks.
var<workgroup> local_totals: array<atomic<u32>, 2 * LOCAL_TOTALS>;

fn add_to_local(index: u32, value: Wide) {
  let carry = carry_of(atomicAdd(&local_totals[index], value.x), value.x);
  atomicAdd(&local_totals[LOCAL_TOTALS + index], value.y + carry);
}

fn local_total(index: u32) -> Wide {
  return Wide(atomicLoad(&local_totals[index]), atomicLoad(&local_totals[LOCAL_TOTALS + index]));
}
