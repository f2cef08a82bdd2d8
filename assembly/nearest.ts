// The cpu backend's sweeps over points. Reference: src/primitives/nearest/reference.ts.
export {assign, measureGaps, resetBounds} from './nearest/assign'
export {assignWide, configureGroups} from './nearest/assign-wide'
export {measure} from './nearest/measure'
export {flush, sumMoments} from './nearest/moments'
export {configure} from './nearest/rows'
