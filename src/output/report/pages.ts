// Every kind of report, so that one import loads them.
export {bayesPage} from '../../algorithms/bayes/page.ts'
export {jobPage} from '../../algorithms/custom/page.ts'
export {evolutionPage, knapsackPage, tourPage} from '../../algorithms/genetic/page.ts'
export {predictionPage} from './groups.ts'
export {kmeansPage, rangePage} from '../../algorithms/kmeans/page.ts'
