export {classify} from './bayes/classify'
export {countKeys, countValues} from './bayes/counts'
export {sumFineMoments, sumMoments} from './bayes/moments'
