// The k-means sweeps of the cpu backend. Reference: src/algorithms/kmeans/reference.ts.
export {assign, measureGaps, resetBounds} from './kmeans/assign'
export {measure, potentials} from './kmeans/costs'
export {configure} from './kmeans/rows'
export {flush, sumMoments, sumMoves} from './kmeans/sums'
