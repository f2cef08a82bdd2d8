// Chooses one parent, and returns where its record starts. Reference: Standings.select in src/algorithms/genetic/.
//
// Shape     Roulette and truncation draw until an individual is accepted. That is exactly proportional to the weights,
//           and spares each generation a prefix sum or a sort.

fn key_at(index: u32) -> i32 {
  return i32(parents[record_start(island_number, index)]);
}

//#if SELECTS_BY_TOURNAMENT
fn select_parent() -> u32 {
  var chosen = draw_below(island.size);
  var chosen_key = key_at(chosen);
  for (var bout = 1u; bout < TOURNAMENT_SIZE; bout++) {
    let rival = draw_below(island.size);
    let rival_key = key_at(rival);
    chosen = select(chosen, rival, rival_key > chosen_key);
    chosen_key = max(chosen_key, rival_key);
  }
  return record_start(island_number, chosen);
}
//#else
fn accepts(one: Rank) -> bool {
  //#if SELECTS_BY_ROULETTE
  let worst = merit_of_key(island.worst_key) * 0.25;
  let range = merit_of_key(island.best.key) * 0.25 - worst;
  let weight = (merit_of_key(one.key) * 0.25 - worst) + range * ROULETTE_FLOOR;
  return draw_fraction() * (range + range * ROULETTE_FLOOR) <= weight;
  //#else
  return ranks_with(one, island.last_parent);
  //#end
}

fn select_parent() -> u32 {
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
