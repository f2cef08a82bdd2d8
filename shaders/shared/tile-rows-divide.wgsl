// fround(cell / length) for an f32 cell and an f64 length, to the bit. Reference: divideRows in assembly/arrays.ts.
//
// A device has no f64, and its own division may be 2.5 units off, so this is long division on the significands. It
// yields the result's bits and one more, which says on which side of halfway the exact quotient lies. The reference
// rounds twice, first to f64. That changes the outcome only where the first rounding lands exactly on halfway, which
// then goes to the even neighbour: when the quotient is within half an f64 unit of it. With s the bits that a subnormal
// result lacks, f64 has 28 + s bits below the extra one, so the remainder decides: it is that near when it, or what it
// lacks of the divisor, is at most divisor / 2^(29 + s).

// Numbers of 64 bits are (low, high).
fn is_below(left: vec2u, right: vec2u) -> bool {
  return left.y < right.y || (left.y == right.y && left.x < right.x);
}

fn minus(left: vec2u, right: vec2u) -> vec2u {
  return vec2u(left.x - right.x, left.y - right.y - u32(left.x < right.x));
}

fn doubled(value: vec2u) -> vec2u {
  return vec2u(value.x << 1u, (value.y << 1u) | (value.x >> 31u));
}

// Both are given as bits. The cell is finite, and no larger than the length of its row.
fn divided(cell: u32, length: vec2u) -> u32 {
  let size = cell & 0x7fffffffu;
  if size == 0u { return cell; }
  let sign = cell - size;
  let leading = select(0u, countLeadingZeros(size) - 8u, size < 0x800000u);
  let significand = ((size << leading) & 0x7fffffu) | 0x800000u;
  var exponent = i32(max(size >> 23u, 1u)) - i32(leading) - (i32(length.y >> 20u) - 1023);

  let divisor = vec2u(length.x, (length.y & 0xfffffu) | 0x100000u);
  var rest = vec2u(significand << 29u, significand >> 3u);
  if is_below(rest, divisor) {
    rest = doubled(rest);
    exponent--;
  }
  let lacking = u32(max(0, 1 - exponent));
  if lacking > 24u { return sign; }
  var quotient = 0u;
  for (var bit = lacking; bit < 25u; bit++) {
    let fits = !is_below(rest, divisor);
    quotient = 2u * quotient + u32(fits);
    rest = doubled(select(rest, minus(rest, divisor), fits));
  }

  // `rest` is now twice the remainder.
  let is_past_half = (quotient & 1u) == 1u;
  let gap = select(minus(doubled(divisor), rest), rest, is_past_half);
  let is_halfway = gap.y == 0u && gap.x <= ((divisor.y << 4u) | (divisor.x >> 28u)) >> lacking;
  let kept = quotient >> 1u;
  let rounding = select(u32(is_past_half), kept & 1u, is_halfway);
  // The leading 1 of `kept`, and a carry out of it, add to the exponent.
  return sign | ((u32(max(exponent, 1) - 1) << 23u) + kept + rounding);
}
