// The k-means sweeps of the cpu backend. Reference: src/algorithms/kmeans/reference.ts.
export {potentials} from './kmeans/potentials'
export {sumMoves} from './kmeans/sums'
export {flush} from './nearest/moments'
export {configure} from './nearest/rows'
