// Makes one generation of every island: selection, crossover, mutation, improvement and fitness in one kernel.
// The problem supplies `fitness` (`whole_fitness` for wide keys), `data` and perhaps `improve`. Reference: Island.breed in src/algorithms/genetic/.
//
// Layout    Records as in island.wgsl.
// Bindings  0 islands   read   Island[island]
//           1 parents   read   records
//           2 children  write  records
//           3 tallies   write  Tally[island][TILE_COUNT]
//           4 migrants  read   Migrant[island]
//           5 tables    read   mutation gaps and the genes' bounds
//           6 spare     write  u32[island][CAPACITY][SCRATCH_WORD_COUNT], for genomes that are made in place
//           7 data      read   the problem's constants
// Shape     x counts the tiles of an island and y the islands, so the workgroups in flight draw parents from one or two
//           islands, which the device's cache can hold. An invocation makes TURN_COUNT children, to spread the cost of
//           the workgroup's tally and of a run's draws. Most tiles of a large island hold only children, and take a
//           loop that asks for nothing else.

struct Tables {
  gap_steps: array<u32, 256>,
  gaps: array<u32, GENE_COUNT>,
  least: array<Gene, GENE_COUNT>,
  most: array<Gene, GENE_COUNT>,
}

@group(0) @binding(0) var<storage, read> islands: array<Island>;
@group(0) @binding(1) var<storage, read> parents: array<u32>;
@group(0) @binding(2) var<storage, read_write> children: array<u32>;
@group(0) @binding(3) var<storage, read_write> tallies: array<Tally>;
@group(0) @binding(4) var<storage, read> migrants: array<Migrant>;
@group(0) @binding(5) var<storage, read> tables: Tables;
@group(0) @binding(6) var<storage, read_write> spare: array<u32>;

var<private> island: Island;
var<private> island_number: u32;

fn parent_word(start: u32, at: u32) -> u32 {
  return parents[start + 1u + at];
}

fn is_elite(index: u32) -> bool {
  if (ELITE_COUNT <= 1) {
    return ELITE_COUNT == 1 && index == island.best.index;
  }
  return ranks_with(Rank(key_at(index), index), island.last_elite);
}

// A migrant takes the first place that is not the elite's.
fn is_for_migrant(index: u32) -> bool {
  if (index > ELITE_COUNT || migrants[island_number].generation != island.generation) {
    return false;
  }
  var first = 0u;
  while (first < index && is_elite(first)) {
    first++;
  }
  return first == index;
}

fn start_stream(stream: u32) {
  start_draws(island.first_key, island.second_key, island.generation, stream);
}

fn start_individual(index: u32) {
  child_start = record_start(island_number, index);
  scratch_start = (island_number * CAPACITY + index) * SCRATCH_WORD_COUNT;
  start_stream(index);
}

fn make_child(index: u32) {
  let parent = select_parent(0u, index);
  let mate = select_parent(1u, index);
  //#each at WORD_COUNT
  set_word(at, parent_word(parent, at));
  //#end
  if (draw() < CROSSOVER_THRESHOLD) {
    cross_with(mate);
  }
  mutate();
}

fn score_and_save() -> Key {
  //#if IMPROVES
  improve(island.generation == 0u);
  //#end
  //#if IS_WIDE
  let key = key_of_whole(whole_fitness(), select(-1, 1, MAXIMIZES));
  children[child_start + REST_OFFSET] = u32(key.rest);
  //#else
  let key = key_of_merit(select(-1.0, 1.0, MAXIMIZES) * fitness());
  //#end
  children[child_start] = u32(key.head);
  save_child();
  return key;
}

// Writes the record at `index`, and returns its key.
fn make_individual(index: u32) -> Key {
  start_individual(index);
  if (island.generation == 0u) {
    randomize();
  } else if (island.is_restoring == 1u || is_elite(index)) {
    for (var at = 0u; at < RECORD_WORD_COUNT; at++) {
      children[child_start + at] = parents[child_start + at];
    }
    return key_at(index);
  } else if (is_for_migrant(index)) {
    for (var at = 0u; at < RECORD_WORD_COUNT; at++) {
      children[child_start + at] = migrants[island_number].record[at];
    }
    let record = &migrants[island_number].record;
    return key_of(i32(record[0]), i32(record[RECORD_WORD_COUNT - 1]));
  } else {
    make_child(index);
  }
  return score_and_save();
}

// One invocation's part of a tile.
fn make_individuals(tile: u32, lane: u32) -> Tally {
  const TILE_LENGTH = TURN_COUNT * LANE_COUNT;
  let first = tile * TILE_LENGTH + lane;
  let has_parents = island.generation > 0u && island.is_restoring == 0u;
  var tally = empty_tally(first);
  //#if HAS_PLAIN_TILES
  if (has_parents && tile > 0u && tile < island.size / TILE_LENGTH && tile != island.best.index / TILE_LENGTH) {
    draw_run(tile);
    for (var turn = 0u; turn < TURN_COUNT; turn++) {
      let index = first + turn * LANE_COUNT;
      start_individual(index);
      make_child(index);
      tally = with_individual(tally, Rank(score_and_save(), index));
    }
    return tally;
  }
  //#end
  for (var turn = 0u; turn < TURN_COUNT; turn++) {
    let index = first + turn * LANE_COUNT;
    if (index < island.size) {
      if (has_parents && (turn == 0u || index % RUN_LENGTH < LANE_COUNT)) {
        draw_run(index / RUN_LENGTH);
      }
      tally = with_individual(tally, Rank(make_individual(index), index));
    }
  }
  return tally;
}

@compute @workgroup_size(LANE_COUNT)
fn breed(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
  // Every specialisation keeps the same bindings.
  _ = &tables;
  _ = &spare;
  stage_problem_data(lane, LANE_COUNT);
  //#if HAS_GAP_STEPS
  stage_gap_steps(lane);
  //#end
  island_number = tile.y;
  island = islands[tile.y];
  let tally = merge_lanes(make_individuals(tile.x, lane), lane);
  if (lane == 0u) {
    tallies[tile.y * TILE_COUNT + tile.x] = tally;
  }
}
