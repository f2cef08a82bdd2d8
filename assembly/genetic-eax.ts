// Tours by edge assembly crossover (EAX), after Y. Nagata and S. Kobayashi, "A powerful genetic algorithm using edge
// assembly crossover for the traveling salesman problem", INFORMS Journal on Computing 25(2), 2013.
import {openBlocks} from './genetic/eax/blocks'
import {openBreeding} from './genetic/eax/breed'
import {openChild} from './genetic/eax/child'
import {openCities} from './genetic/eax/cities'
import {openCycles} from './genetic/eax/cycles'
import {openPopulation} from './genetic/eax/population'
import {openStart} from './genetic/eax/start'
import {openThreeOpt} from './genetic/eax/three-opt'

export {breed, changeCount, changes, triedCount} from './genetic/eax/breed'
export {measureNeighbours, neighbours, numbers} from './genetic/eax/cities'
export {applyChanges, countEdges, population} from './genetic/eax/population'
export {startTour} from './genetic/eax/start'
export {seedDraws} from './genetic/draws'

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
