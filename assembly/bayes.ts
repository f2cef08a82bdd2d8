export {classify} from './bayes/classify'
export {countValues} from './bayes/counts'
export {sumFineMoments, sumMoments} from './bayes/moments'
