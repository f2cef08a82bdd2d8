// Repairs a choice of items, and adds up its value. Reference: knapsackScorer in src/algorithms/genetic/problems/.
//
// Layout    A weight is two words, the low one first, so that sizes in bytes or cents stay exact. So is a value, with
//           IS_WIDE.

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

fn whole_fitness() -> vec2u {
  var total = vec2u();
  for (var at = 0u; at < WORD_COUNT; at++) {
    for (var chosen = word(at); chosen != 0u; chosen &= chosen - 1u) {
      let item = 32u * at + countTrailingZeros(chosen);
      //#if IS_WIDE
      total.y += data.values[2u * item + 1u] + u32(data.values[2u * item] > ~total.x);
      total.x += data.values[2u * item];
      //#else
      total.x += data.values[item];
      //#end
    }
  }
  return total;
}

fn fitness() -> f32 {
  return f32(whole_fitness().x) * data.unit;
}
