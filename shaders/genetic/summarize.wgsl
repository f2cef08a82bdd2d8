// Closes a generation: merges an island's tallies, logs its statistics and keeps its champion.
// Reference: Island.close in src/algorithms/genetic/reference.ts.
//
// Bindings  0 islands     write    Island[island]
//           1 records     read     the generation just made
//           2 tallies     read     Tally[island][TILE_COUNT]
//           3 champions   write    u32[1 + migration][island][RECORD_WORD_COUNT]: now, and at each migration of the pass
//           4 statistics  write    Statistics[generation − first_generation][island]
//           5 params      uniform
//           6 migrants    write    Migrant[island]. One that has joined still tells what was sent last
// Shape     One workgroup an island. It counts the generation on, so a pass is the same dispatches over and over.

struct Params {
  first_generation: u32,
  // 0 unless the whole ring of islands is here, and migrates without the combiner.
  migration_interval: u32,
}

struct Statistics {
  best_head: i32,
  mean_merit: f32,
  invalid_count: u32,
  best_rest: i32,
}

@group(0) @binding(0) var<storage, read_write> islands: array<Island>;
@group(0) @binding(1) var<storage, read> records: array<u32>;
@group(0) @binding(2) var<storage, read> tallies: array<Tally>;
@group(0) @binding(3) var<storage, read_write> champions: array<u32>;
@group(0) @binding(4) var<storage, read_write> statistics: array<Statistics>;
@group(0) @binding(5) var<uniform> params: Params;
@group(0) @binding(6) var<storage, read_write> migrants: array<Migrant>;

fn champion_key(start: u32) -> Key {
  return key_of(i32(champions[start]), i32(champions[start + REST_OFFSET]));
}

// Reference: Course.migrantTo in src/algorithms/genetic/course.ts.
fn send_champion(sender: u32, island_count: u32, generation: u32) {
  let champion = sender * RECORD_WORD_COUNT;
  let migration = generation / params.migration_interval - params.first_generation / params.migration_interval;
  let migrant = &migrants[(sender + 1u) % island_count];
  let is_new = beats(champion_key(champion), key_of(i32(migrant.record[0]), i32(migrant.record[REST_OFFSET])));
  for (var at = 0u; at < RECORD_WORD_COUNT; at++) {
    champions[migration * island_count * RECORD_WORD_COUNT + champion + at] = champions[champion + at];
    if (is_new) {
      migrant.record[at] = champions[champion + at];
    }
  }
  if (is_new) {
    migrant.generation = generation;
  }
}

@compute @workgroup_size(LANE_COUNT)
fn summarize(
  @builtin(workgroup_id) place: vec3u,
  @builtin(num_workgroups) grid: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let island_number = place.x;
  var tally = empty_tally(0xffffffffu);
  for (var tile = lane; tile < TILE_COUNT; tile += LANE_COUNT) {
    tally = merge(tally, tallies[island_number * TILE_COUNT + tile]);
  }
  tally = merge_lanes(tally, lane);
  if (lane != 0u) {
    return;
  }
  let island = &islands[island_number];
  island.best = tally.best;
  island.worst_head = tally.worst_head;
  if (island.is_restoring == 1u) {
    island.is_restoring = 0u;
    return;
  }
  let mean_merit = tally.merit_sum / (f32(max(1u, island.size - tally.invalid_count)) * SUM_SCALE);
  let slot = (island.generation - params.first_generation) * grid.x + island_number;
  statistics[slot] = Statistics(tally.best.key.head, mean_merit, tally.invalid_count, rest_of(tally.best.key));
  island.generation++;

  let champion = island_number * RECORD_WORD_COUNT;
  if (beats(tally.best.key, champion_key(champion)) && beats(key_of(STOP_HEAD, STOP_REST), champion_key(champion))) {
    let best = record_start(island_number, tally.best.index);
    for (var at = 0u; at < RECORD_WORD_COUNT; at++) {
      champions[champion + at] = records[best + at];
    }
  }
  if (params.migration_interval > 0u && island.generation % params.migration_interval == 0u) {
    send_champion(island_number, grid.x, island.generation);
  }
}
