// Repairs a choice of items, and adds up its value. Reference: knapsackScorer in src/algorithms/genetic/problems/.
//
// Layout    A weight is two words, the low one first, so that sizes in bytes or cents stay exact.

var<private> room: vec2u;

fn pack_item(item: u32) -> bool {
  let weight = vec2u(data.weights[2u * item], data.weights[2u * item + 1u]);
  if (weight.y > room.y || (weight.y == room.y && weight.x > room.x)) {
    return false;
  }
  room -= weight + vec2u(0u, u32(weight.x > room.x));
  return true;
}

fn improve(is_random: bool) {
  room = vec2u(data.capacity[0], data.capacity[1]);
  for (var at = 0u; at < WORD_COUNT; at++) {
    var kept = 0u;
    let head = select(0u, bits_before(HEAD_COUNT, at), is_random);
    for (var chosen = word(at) | head; chosen != 0u; chosen &= chosen - 1u) {
      let bit = countTrailingZeros(chosen);
      kept |= u32(pack_item(32u * at + bit)) << bit;
    }
    set_word(at, kept);
  }
  for (var at = 0u; at < WORD_COUNT; at++) {
    var chosen = word(at);
    for (var bit = 0u; bit < min(32u, GENE_COUNT - 32u * at); bit++) {
      if (((chosen >> bit) & 1u) == 0u) {
        chosen |= u32(pack_item(32u * at + bit)) << bit;
      }
    }
    set_word(at, chosen);
  }
}

fn fitness() -> f32 {
  var total = 0i;
  for (var at = 0u; at < WORD_COUNT; at++) {
    for (var chosen = word(at); chosen != 0u; chosen &= chosen - 1u) {
      total += data.values[32u * at + countTrailingZeros(chosen)];
    }
  }
  return f32(total) * data.unit;
}
