// The filters multiply short copies of a query q and a row r, both centred, and may rule the pair out only if its score
// is surely above the query's limit τ.
//
// Each copy is within ρ|v| of its vector v, so their product p is within (2ρ + ρ²)|q||r| of q·r, and |q||r| is at most
// (|q|² + |r|²)/2. With d columns, adding exact products in f32 even with truncation, the norms, the centring, the scaling
// and the shared function's own rounding add less than (d + 16) 2⁻²¹ (|q|² + |r|²)/2. So with ε = 2.1ρ + (d + 16) 2⁻²¹:
//
//   a squared distance of at most τ needs   p − (1 − ε)|r|²/2  ≥  (1 − ε)|q|²/2 − τ/2
//   minus a product of at most τ needs      p + ε|r|²/2  ≥  −ε|q|²/2 − τ
//
// A further 2⁻⁸⁰ covers what underflows. A distance over the first columns is at most the whole, so a copy may be narrower.

/** A vector's bias, as a share of its squared length. `copyError` is ρ. */
export function biasShare(copyError: number, featureCount: number, isDot: boolean): number {
  const epsilon = 2.1 * copyError + (featureCount + 16) * 2 ** -21
  return ((isDot ? 0 : 1) - epsilon) / 2
}
