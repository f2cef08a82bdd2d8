// What can be done with a loaded table: a line for each algorithm that works on rows.
import {type BayesMethods, bayesMethods} from '../algorithms/bayes/loaded.ts'
import {type CustomMethods, customMethods} from '../algorithms/custom/loaded.ts'
import {type KMeansMethods, kmeansMethods} from '../algorithms/kmeans/loaded.ts'
import type {LoadedTable} from '../primitives/loaded-table.ts'

export type Methods = BayesMethods & CustomMethods & KMeansMethods

export const methodsOf = (loaded: LoadedTable): Methods => ({
  ...bayesMethods(loaded),
  ...customMethods(loaded),
  ...kmeansMethods(loaded),
})
