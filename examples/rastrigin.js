// Rastrigin's function has a local minimum near every point with whole coordinates. The lowest is 0, at the origin.
//   gpumine ga run examples/rastrigin.js
export default {
  genome: {type: 'reals', length: 10, min: -5.12, max: 5.12},
  direction: 'minimize',
  data: {ripple: 10},
  defaults: {stopFitness: 1e-4},

  wgsl: `
    fn fitness() -> f32 {
      var total = 0.0;
      for (var i = 0u; i < GENE_COUNT; i++) {
        let x = gene(i);
        let wave = sin(3.14159265 * x);
        total += x * x + 2.0 * data.ripple * wave * wave;
      }
      return total;
    }`,

  fitness(genes, data) {
    let total = 0
    for (let i = 0; i < genes.length; i++) {
      const x = genes[i]
      const wave = Math.sin(Math.PI * x)
      total += x * x + 2 * data.ripple * wave * wave
    }
    return total
  },
}
