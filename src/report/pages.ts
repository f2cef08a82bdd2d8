// Every kind of report, so that one import loads them.
export {bayesPage} from './bayes.ts'
export {jobPage} from './custom.ts'
export {evolutionPage, knapsackPage, tourPage} from './genetic.ts'
export {predictionPage} from './groups.ts'
export {kmeansPage, rangePage} from './kmeans.ts'
