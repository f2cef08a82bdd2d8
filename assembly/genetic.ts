// Tours by edge assembly crossover (EAX), after Y. Nagata and S. Kobayashi, "A powerful genetic algorithm using edge
// assembly crossover for the traveling salesman problem", INFORMS Journal on Computing 25(2), 2013.
import {openBlocks} from './genetic/blocks'
import {openBreeding} from './genetic/breed'
import {openChild} from './genetic/child'
import {openCities} from './genetic/cities'
import {openCycles} from './genetic/cycles'
import {openPopulation} from './genetic/population'
import {openStart} from './genetic/start'
import {openThreeOpt} from './genetic/three-opt'

export {breed, changeCount, changes, triedCount} from './genetic/breed'
export {measureNeighbours, neighbours, numbers} from './genetic/cities'
export {applyChanges, countEdges, population} from './genetic/population'
export {startTour} from './genetic/start'
export {seedDraws} from './genetic/support'

/** Makes room. The caller then fills `numbers` and `neighbours`, and calls `measureNeighbours`. */
export function open(cityCount: i32, metric: i32, axisCount: i32, scale: f64, neighbourCount: i32, size: i32): void {
  openCities(cityCount, metric, axisCount, scale, neighbourCount)
  openPopulation(size)
  openStart()
  openThreeOpt()
  openCycles()
  openBlocks()
  openChild()
  openBreeding()
}
