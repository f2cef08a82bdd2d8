export {classify, sumCosts} from './bayes/classify'
export {countValues} from './bayes/counts'
export {sumFineMoments, sumMoments} from './bayes/moments'
