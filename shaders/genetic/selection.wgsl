// Chooses one parent, and returns where its record starts. Reference: Standings.parent in src/algorithms/genetic/.
//
// Shape     The children of a run (see runLengthOf) get the same draws here, and each moves them on by its place in
//           the run, so a subgroup reads neighbouring records.
//           Roulette and truncation draw until an individual is accepted. That is exactly proportional to the weights,
//           and spares each generation a prefix sum or a sort.

fn key_at(index: u32) -> i32 {
  return i32(parents[record_start(island_number, index)]);
}

//#if SELECTS_BY_TOURNAMENT
fn draw_entrant(place_in_run: u32) -> u32 {
  let index = draw_below(island.size) + place_in_run;
  return min(index, index - island.size);
}

fn select_parent(place_in_run: u32) -> u32 {
  var chosen = draw_entrant(place_in_run);
  var chosen_key = key_at(chosen);
  for (var bout = 1u; bout < TOURNAMENT_SIZE; bout++) {
    let rival = draw_entrant(place_in_run);
    let rival_key = key_at(rival);
    chosen = select(chosen, rival, rival_key > chosen_key);
    chosen_key = max(chosen_key, rival_key);
  }
  return record_start(island_number, chosen);
}
//#else
// Lowers the exponent, because a driver may move a multiplication past the subtraction that it was to protect.
fn quarter_of(key: i32) -> f32 {
  return merit_of_key(sign(key) * max(0, abs(key) - (2 << 23)));
}

fn accepts(one: Rank) -> bool {
  //#if SELECTS_BY_ROULETTE
  let worst = quarter_of(island.worst_key);
  let range = quarter_of(island.best.key) - worst;
  let weight = (quarter_of(one.key) - worst) + range * ROULETTE_FLOOR;
  return draw_fraction() * (range + range * ROULETTE_FLOOR) <= weight;
  //#else
  return ranks_with(one, island.last_parent);
  //#end
}

fn select_parent(place_in_run: u32) -> u32 {
  var chosen = draw_below(island.size);
  if (island.best.key == INVALID_KEY) {
    return record_start(island_number, chosen);
  }
  for (var tries = 0u; tries < MOST_SELECTION_TRIES; tries++) {
    let key = key_at(chosen);
    if (key != INVALID_KEY && accepts(Rank(key, chosen))) {
      return record_start(island_number, chosen);
    }
    chosen = draw_below(island.size);
  }
  return record_start(island_number, island.best.index);
}
//#end
