// Chooses a child's parents. Reference: holdTournaments in assembly/genetic-islands.ts, and Standings.
//
// Shape     The children of a run (see runLengthOf) share their tournaments' draws, and each moves them on by its place
//           in the run. So a subgroup reads neighbouring records, and an invocation draws once for several children.
//           Roulette and truncation draw until an individual is accepted. That is exactly proportional to the weights,
//           and spares each generation a prefix sum or a sort.

// For each of the two parents: a tournament's entrants, or the one that was accepted.
var<private> entrants: array<u32, BOTH_ENTRANT_COUNT>;

fn key_at(index: u32) -> Key {
  let start = record_start(island_number, index);
  return key_of(i32(parents[start]), i32(parents[start + REST_OFFSET]));
}

//#if SELECTS_BY_TOURNAMENT
fn draw_entrant() -> u32 {
  // A constant divisor is several times cheaper.
  if (island.size == CAPACITY) {
    return draw_below(CAPACITY);
  }
  return draw_below(CAPACITY - 1);
}
//#else
// The merit times the power of two that brings the island's largest near 1. Then no order in which a driver chooses to
// multiply can overflow or vanish.
fn scaled_merit(head: i32) -> f32 {
  let excess = (max(abs(island.best.key.head), abs(island.worst_head)) & 0x7f800000) - 0x3f800000;
  return merit_of_head(sign(head) * max(0, abs(head) - excess));
}

fn accepts(one: Rank) -> bool {
  //#if SELECTS_BY_ROULETTE
  let worst = scaled_merit(island.worst_head);
  let range = scaled_merit(island.best.key.head) - worst;
  let weight = (scaled_merit(one.key.head) - worst) + range * ROULETTE_FLOOR;
  return draw_fraction() * (range + range * ROULETTE_FLOOR) <= weight;
  //#else
  return ranks_with(one, island.last_parent);
  //#end
}

fn draw_entrant() -> u32 {
  var chosen = draw_below(island.size);
  if (island.best.key.head == INVALID_HEAD) {
    return chosen;
  }
  for (var tries = 0u; tries < MOST_SELECTION_TRIES; tries++) {
    let key = key_at(chosen);
    if (key.head != INVALID_HEAD && accepts(Rank(key, chosen))) {
      return chosen;
    }
    chosen = draw_below(island.size);
  }
  return island.best.index;
}
//#end

fn draw_run(run: u32) {
  start_stream(~run);
  //#each at BOTH_ENTRANT_COUNT
  entrants[at] = draw_entrant();
  //#end
}

fn entrant(at: u32, child: u32) -> u32 {
  let index = entrants[at] + child % RUN_LENGTH;
  return min(index, index - island.size);
}

// Where the record of parent 0 or 1 starts.
fn select_parent(which: u32, child: u32) -> u32 {
  var chosen = 0u;
  var chosen_key: Key;
  //#each bout ENTRANT_COUNT
  let rival = entrant(which * ENTRANT_COUNT + bout, child);
  let rival_key = key_at(rival);
  let wins = (bout == 0u) | beats(rival_key, chosen_key);
  chosen = select(chosen, rival, wins);
  chosen_key = key_of(select(chosen_key.head, rival_key.head, wins), select(rest_of(chosen_key), rest_of(rival_key), wins));
  //#end
  return record_start(island_number, chosen);
}
