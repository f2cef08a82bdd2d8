// What can be done with a loaded table: a line for each algorithm that works on rows.

import {type BayesMethods, bayesMethods} from '../algorithms/bayes/loaded.ts'
import {BAYES_METHODS} from '../algorithms/bayes/public.ts'
import {type BoostMethods, boostMethods} from '../algorithms/boost/loaded.ts'
import {BOOST_METHODS} from '../algorithms/boost/public.ts'
import {type CustomMethods, customMethods} from '../algorithms/custom/loaded.ts'
import {CUSTOM_METHODS} from '../algorithms/custom/public.ts'
import {type KMeansMethods, kmeansMethods} from '../algorithms/kmeans/loaded.ts'
import {KMEANS_METHODS} from '../algorithms/kmeans/public.ts'
import {type NeighborsMethods, neighborsMethods} from '../algorithms/neighbors/loaded.ts'
import {NEIGHBORS_METHODS} from '../algorithms/neighbors/public.ts'
import {publicMethods} from '../core/public-function.ts'
import type {LoadedTable} from '../primitives/loaded-table.ts'

export type Methods = BayesMethods & BoostMethods & CustomMethods & KMeansMethods & NeighborsMethods

export const methodsOf = (loaded: LoadedTable): Methods => ({
  ...publicMethods(bayesMethods(loaded), BAYES_METHODS),
  ...publicMethods(boostMethods(loaded), BOOST_METHODS),
  ...publicMethods(customMethods(loaded), CUSTOM_METHODS),
  ...publicMethods(kmeansMethods(loaded), KMEANS_METHODS),
  ...publicMethods(neighborsMethods(loaded), NEIGHBORS_METHODS),
})
