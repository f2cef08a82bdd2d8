// Improves a tour by 2-opt and or-opt, and measures it. Reference: TourSearch in src/algorithms/genetic/problems/.
//
// Layout    The marks are the cities that are awake. The scratch words after them hold each city's place in the tour.
// Shape     A move is first found, as up to three reconnections, and then made, so that the invocations of a subgroup
//           reverse their stretches together and the reversal is compiled once.

var<private> shift_count: u32;
var<private> reconnections: array<vec4u, 3>;

fn leg(one: u32, other: u32) -> i32 {
  return data.legs[one * GENE_COUNT + other];
}

fn neighbour(city: u32, rank: u32) -> u32 {
  return u32(data.neighbours[city * NEIGHBOUR_COUNT + rank]);
}

fn place_of(city: u32) -> u32 {
  return scratch(MARK_WORD_COUNT + city);
}

fn put_city(place: u32, city: u32) {
  set_code(place, city);
  set_scratch(MARK_WORD_COUNT + city, place);
}

fn beside(city: u32, way: u32) -> u32 {
  return code((place_of(city) + way) % GENE_COUNT);
}

fn reconnect(ends: vec4u) {
  for (var end = 0u; end < 4u; end++) {
    set_mark(ends[end], true);
  }
  let is_forward = beside(ends.x, 1u) == ends.y;
  var low = place_of(select(ends.z, ends.y, is_forward));
  var high = place_of(select(ends.y, ends.z, is_forward));
  var count = (high + GENE_COUNT - low) % GENE_COUNT + 1u;
  if (2u * count > GENE_COUNT) {
    let outer_low = (high + 1u) % GENE_COUNT;
    high = (low + GENE_COUNT - 1u) % GENE_COUNT;
    low = outer_low;
    count = GENE_COUNT - count;
  }
  shift_count += count;
  for (; count > 1u; count -= 2u) {
    let city = code(low);
    put_city(low, code(high));
    put_city(high, city);
    low = (low + 1u) % GENE_COUNT;
    high = (high + GENE_COUNT - 1u) % GENE_COUNT;
  }
}

// These two fill `reconnections` and return how many there are: 0 when they find no move.
fn find_stretch_move(city: u32, next: u32, near: u32, way: u32, gain: i32) -> u32 {
  let back = GENE_COUNT - way;
  let after_near = beside(near, way);
  let before_near = beside(near, back);
  var first = city;
  for (var count = 0u; count < LONGEST_STRETCH; count++) {
    let before = beside(first, back);
    if (before == near) {
      break;
    }
    let freed = gain + leg(before, first) - leg(before, next);
    if (freed + leg(near, after_near) - leg(first, after_near) > 0) {
      reconnections[0] = vec4u(before, first, near, after_near);
      reconnections[1] = vec4u(before, near, next, city);
      return 2u;
    }
    if (freed + leg(before_near, near) - leg(before_near, first) > 0) {
      reconnections[0] = vec4u(before, first, before_near, near);
      reconnections[1] = vec4u(before, before_near, next, city);
      reconnections[2] = vec4u(before_near, city, first, near);
      return 3u;
    }
    first = before;
  }
  return 0u;
}

fn find_move(city: u32) -> u32 {
  for (var side = 0u; side < 2u; side++) {
    let way = select(GENE_COUNT - 1u, 1u, side == 0u);
    let next = beside(city, way);
    for (var rank = 0u; rank < NEIGHBOUR_COUNT; rank++) {
      let near = neighbour(city, rank);
      let gain = leg(city, next) - leg(city, near);
      if (gain <= 0) {
        break;
      }
      let after_near = beside(near, way);
      if (gain + leg(near, after_near) - leg(next, after_near) > 0) {
        reconnections[0] = vec4u(city, next, near, after_near);
        return 1u;
      }
      let count = find_stretch_move(city, next, near, way, gain);
      if (count > 0u) {
        return count;
      }
    }
  }
  return 0u;
}

// The place of the nearest city among those from `place` on.
fn nearest_unvisited(city: u32, place: u32) -> u32 {
  for (var rank = 0u; rank < NEIGHBOUR_COUNT; rank++) {
    let at = place_of(neighbour(city, rank));
    if (at >= place) {
      return at;
    }
  }
  var nearest = place;
  for (var at = place + 1u; at < GENE_COUNT; at++) {
    nearest = select(nearest, at, leg(city, code(at)) < leg(city, code(nearest)));
  }
  return nearest;
}

fn improve(is_random: bool) {
  for (var place = 0u; place < GENE_COUNT; place++) {
    set_scratch(MARK_WORD_COUNT + code(place), place);
  }
  if (is_random && STARTS_GREEDILY) {
    for (var place = 1u; place < GENE_COUNT; place++) {
      let at = nearest_unvisited(code(place - 1u), place);
      let city = code(at);
      put_city(at, code(place));
      put_city(place, city);
    }
  }
  fill_marks(0xffffffffu);
  shift_count = 0u;
  var city = code(0u);
  for (var quiet_count = 0u; quiet_count < GENE_COUNT && shift_count < SHIFT_BUDGET; ) {
    var count = 0u;
    if (is_marked(city)) {
      count = find_move(city);
    }
    for (var made = 0u; made < count; made++) {
      reconnect(reconnections[made]);
    }
    if (count > 0u) {
      quiet_count = 0u;
    } else {
      set_mark(city, false);
      quiet_count++;
      city = (city + 1u) % GENE_COUNT;
    }
  }
}

fn tour_units() -> i32 {
  var total = 0i;
  for (var place = 0u; place < GENE_COUNT; place++) {
    total += leg(code(place), code((place + 1u) % GENE_COUNT));
  }
  return total;
}

fn fitness() -> f32 {
  return f32(tour_units()) * data.unit;
}

//#if IS_WIDE
fn whole_fitness() -> vec2u {
  return vec2u(u32(tour_units()) >> UNIT_SHIFT, 0u);
}
//#end
