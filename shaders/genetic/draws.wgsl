// One individual's random draws. Reference: Draws in src/algorithms/genetic/draws.ts.

const DRAW_LIMIT = 0x80000000u;

var<private> draw_counter: u32;
var<private> draw_key: u32;

fn scramble(value: u32, key: u32) -> u32 {
  let first = ((value ^ (value >> 16u)) * 0x85ebca6bu) ^ key;
  let second = (first ^ (first >> 13u)) * 0xc2b2ae35u;
  return second ^ (second >> 16u);
}

fn start_draws(first_key: u32, second_key: u32, generation: u32, individual: u32) {
  draw_counter = scramble(individual ^ scramble(generation, first_key), second_key);
  draw_key = scramble(individual + second_key, generation ^ first_key);
}

fn draw_bits() -> u32 {
  draw_counter += 0x9e3779b9u;
  return scramble(draw_counter, draw_key);
}

fn draw() -> u32 {
  return draw_bits() >> 1u;
}

// It draws again only once, because an open loop here doubles the time of a generation on an H100.
fn draw_below(limit: u32) -> u32 {
  var drawn = draw();
  // The first test nearly always spares the second.
  if (drawn > DRAW_LIMIT - limit && drawn >= DRAW_LIMIT - DRAW_LIMIT % limit) {
    drawn = draw();
  }
  return drawn % limit;
}

fn draw_fraction() -> f32 {
  return f32(draw_bits() >> 8u) * 0x1p-24f;
}

fn draw_normal() -> f32 {
  // A device's log may come out just above zero near 1.
  let radius = sqrt(max(0.0, -2.0 * log(1.0 - draw_fraction())));
  return radius * cos(6.283185307179586 * (draw_fraction() - 0.5));
}

// Two different positions of the genome, the lower first.
fn draw_pair() -> vec2u {
  let one = draw_below(GENE_COUNT);
  let other = (one + 1u + draw_below(max(1, GENE_COUNT - 1))) % GENE_COUNT;
  return vec2u(min(one, other), max(one, other));
}
