// f64 arithmetic in integers, rounded to nearest and ties to even, so that it gives the bits that a CPU would.
// There is no infinity and no NaN, and results must stay within f64's normal range.

// The value is ±digits × 2^exponent. The digits are a 64-bit integer, low word first: 0, or with its top bit set.
struct Double {
  is_negative: bool,
  exponent: i32,
  digits: vec2u,
}

fn is_zero(value: Double) -> bool { return value.digits.y == 0u; }

fn add_long(left: vec2u, right: vec2u) -> vec2u {
  return vec2u(left.x + right.x, left.y + right.y + u32(left.x + right.x < right.x));
}

fn subtract_long(left: vec2u, right: vec2u) -> vec2u {
  return vec2u(left.x - right.x, left.y - right.y - u32(left.x < right.x));
}

fn is_below(left: vec2u, right: vec2u) -> bool {
  return left.y < right.y || (left.y == right.y && left.x < right.x);
}

// `count` is below 64.
fn shift_left(value: vec2u, count: u32) -> vec2u {
  if count >= 32u { return vec2u(0u, value.x << (count - 32u)); }
  return vec2u(value.x << count, (value.y << count) | ((value.x >> 1u) >> (31u - count)));
}

fn shift_right(value: vec2u, count: u32) -> vec2u {
  if count >= 64u { return vec2u(); }
  if count >= 32u { return vec2u(value.y >> (count - 32u), 0u); }
  return vec2u((value.x >> count) | ((value.y << 1u) << (31u - count)), value.y >> count);
}

// Any bits that fall off leave a trace in the lowest, so that rounding can tell a tie from more.
fn shift_right_sticky(value: vec2u, count: u32) -> vec2u {
  let shifted = shift_right(value, count);
  return shifted | vec2u(u32(any(shift_left(shifted, min(count, 63u)) != value)), 0u);
}

// Drops the last `count` bits, at least two.
fn round_off(value: vec2u, count: u32) -> vec2u {
  let longer = shift_right_sticky(value, count - 2u);
  return add_long(shift_right(longer, 2u), vec2u(u32((longer.x & 2u) != 0u && (longer.x & 5u) != 0u), 0u));
}

fn exactly(is_negative: bool, exponent: i32, digits: vec2u) -> Double {
  let zeros = min(63u, select(countLeadingZeros(digits.y), 32u + countLeadingZeros(digits.x), digits.y == 0u));
  return Double(is_negative, exponent - i32(zeros), shift_left(digits, zeros));
}

fn rounded(is_negative: bool, exponent: i32, digits: vec2u) -> Double {
  let long = exactly(is_negative, exponent, digits);
  return exactly(is_negative, long.exponent + 11, round_off(long.digits, 11u));
}

// From a 96-bit two's complement integer, low word first.
fn double_of_total(total: vec3u) -> Double {
  let is_negative = i32(total.z) < 0;
  var size = total;
  if is_negative { size = vec3u(0u - total.x, ~total.y + u32(total.x == 0u), ~total.z + u32(all(total.xy == vec2u()))); }
  let extra = 32u - countLeadingZeros(size.z);
  return rounded(is_negative, i32(extra), shift_right_sticky(size.xy, extra) | shift_left(vec2u(size.z, 0u), min(63u, 64u - extra)));
}

fn double_of_single(bits: u32) -> Double {
  let field = (bits >> 23u) & 255u;
  return exactly(i32(bits) < 0, i32(max(field, 1u)) - 150, vec2u((bits & 0x7fffffu) | (u32(field > 0u) << 23u), 0u));
}

// The bits of the nearest f32, which may be subnormal.
fn single_bits(value: Double) -> u32 {
  let field = max(value.exponent + 190, 1);
  let size = (u32(field - 1) << 23u) + round_off(value.digits, u32(field - 150 - value.exponent)).x;
  return select(size, 0u, is_zero(value)) | (u32(value.is_negative) << 31u);
}

fn unpack_double(bits: vec2u) -> Double {
  let field = (bits.y >> 20u) & 2047u;
  return exactly(i32(bits.y) < 0, i32(field) - 1075, vec2u(bits.x, (bits.y & 0xfffffu) | (u32(field > 0u) << 20u)));
}

fn pack_double(value: Double) -> vec2u {
  let size = shift_right(value.digits, 11u) + vec2u(0u, u32(value.exponent + 1085) << 20u);
  return select(size, vec2u(), is_zero(value)) | vec2u(0u, u32(value.is_negative) << 31u);
}

fn add_doubles(left: Double, right: Double) -> Double {
  if is_zero(left) { return right; }
  if is_zero(right) { return left; }
  var larger = left;
  var smaller = right;
  if left.exponent < right.exponent || (left.exponent == right.exponent && is_below(left.digits, right.digits)) {
    larger = right;
    smaller = left;
  }
  let first = shift_right(larger.digits, 1u);
  let second = shift_right_sticky(smaller.digits, 1u + u32(larger.exponent - smaller.exponent));
  let digits = select(subtract_long(first, second), add_long(first, second), left.is_negative == right.is_negative);
  return rounded(larger.is_negative, larger.exponent + 1, digits);
}

fn multiply_words(left: u32, right: u32) -> vec2u {
  let low = vec2u(left, right) & vec2u(0xffffu);
  let high = vec2u(left, right) >> vec2u(16u);
  let middle = add_long(vec2u(low.x * high.y, 0u), vec2u(high.x * low.y, 0u));
  return add_long(vec2u(low.x * low.y, high.x * high.y), shift_left(middle, 16u));
}

fn multiply_doubles(left: Double, right: Double) -> Double {
  let low = multiply_words(left.digits.x, right.digits.x);
  let one = add_long(multiply_words(left.digits.x, right.digits.y), vec2u(low.y, 0u));
  let other = add_long(multiply_words(left.digits.y, right.digits.x), vec2u(one.x, 0u));
  let high = add_long(add_long(multiply_words(left.digits.y, right.digits.y), vec2u(one.y, 0u)), vec2u(other.y, 0u));
  let digits = high | vec2u(u32((low.x | other.x) != 0u), 0u);
  return rounded(left.is_negative != right.is_negative, left.exponent + right.exponent + 64, digits);
}

fn divide_doubles(left: Double, right: Double) -> Double {
  let divisor = shift_right(right.digits, 2u);
  var rest = shift_right(left.digits, 2u);
  var quotient = vec2u();
  for (var bit = 0u; bit < 57u; bit++) {
    let fits = !is_below(rest, divisor);
    rest = shift_left(select(rest, subtract_long(rest, divisor), fits), 1u);
    quotient = shift_left(quotient, 1u) | vec2u(u32(fits), 0u);
  }
  quotient.x |= u32(any(rest != vec2u()));
  return rounded(left.is_negative != right.is_negative, left.exponent - right.exponent - 56, quotient);
}

// The root of digits × 2^48, two bits of which are brought down in each turn.
fn root_of_double(value: Double) -> Double {
  let odd = value.exponent & 1;
  var waiting = shift_right(value.digits, u32(odd));
  var rest = vec2u();
  var root = vec2u();
  for (var bit = 0u; bit < 56u; bit++) {
    rest = shift_left(rest, 2u) | vec2u(waiting.y >> 30u, 0u);
    waiting = shift_left(waiting, 2u);
    let trial = shift_left(root, 2u) | vec2u(1u, 0u);
    let fits = !is_below(rest, trial);
    rest = select(rest, subtract_long(rest, trial), fits);
    root = shift_left(root, 1u) | vec2u(u32(fits), 0u);
  }
  root.x |= u32(any(rest != vec2u()));
  return rounded(false, (value.exponent + odd - 48) / 2, root);
}
