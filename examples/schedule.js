// Shares the jobs of a table among four machines, so that the last machine finishes as early as it can.
// Gene i is the machine that gets job i.
//   gpumine ga run examples/schedule.js [TABLE with a column "minutes"]
const SPEEDS = [1, 1, 2, 4]

export default {
  table: 'schedule-jobs.csv',
  data: (table) => ({minutes: table.numbers('minutes'), speeds: SPEEDS}),
  genome: (data) => ({type: 'integers', length: data.minutes.length, min: 1, max: SPEEDS.length}),
  direction: 'minimize',

  wgsl: `
    fn fitness() -> f32 {
      var loads: array<f32, speeds_length>;
      for (var job = 0u; job < GENE_COUNT; job++) {
        loads[gene(job) - 1] += data.minutes[job];
      }
      var latest = 0.0;
      for (var machine = 0; machine < speeds_length; machine++) {
        latest = max(latest, loads[machine] / data.speeds[machine]);
      }
      return latest;
    }`,

  fitness(genes, data) {
    const loads = SPEEDS.map(() => 0)
    for (let job = 0; job < genes.length; job++) loads[genes[job] - 1] += data.minutes[job]
    let latest = 0
    for (let machine = 0; machine < loads.length; machine++) {
      latest = Math.max(latest, loads[machine] / data.speeds[machine])
    }
    return latest
  },
}
