// Each city's candidates for an edge: its nearest, and the nearest on every side, which leads out of a cluster.
import {hashKeys} from '../../../core/random.ts'

/** As NEIGHBOUR_SLOTS in assembly/genetic/eax/cities.ts. */
export const NEIGHBOUR_SLOTS = 12

const LEAF_SIZE = 8
const QUADRANTS = [0, 1, 2, 3]

/** The nearest cities that were offered, in order. Equals keep the order of their coming. */
class Nearest {
  count = 0
  /** Only a city nearer than this can enter. */
  reach = Infinity
  readonly cities: Int32Array
  readonly distances: Float64Array

  constructor(capacity: number) {
    this.cities = new Int32Array(capacity)
    this.distances = new Float64Array(capacity)
  }

  clear(): void {
    this.count = 0
    this.reach = Infinity
  }

  offer(city: number, distance: number): void {
    if (distance >= this.reach) return
    const {cities, distances} = this
    let at = this.count < cities.length ? this.count++ : this.count - 1
    for (; at > 0 && distances[at - 1] > distance; at--) {
      cities[at] = cities[at - 1]
      distances[at] = distances[at - 1]
    }
    cities[at] = city
    distances[at] = distance
    if (this.count === cities.length) this.reach = distances[this.count - 1]
  }
}

/** A k-d tree. Node 1 is the root, and node i has the children 2i and 2i + 1, which halve its cities. */
export class CityTree {
  /** The given cities in the tree's order, in which near cities mostly lie near. Searches use these new numbers. */
  readonly order: Int32Array
  /** [city][axis], in that order. */
  readonly points: Float64Array
  private readonly axisCount: number
  /** [node][axis][least, most] */
  private readonly boxes: Float64Array
  /** The two widest axes, which tell the quadrants apart. */
  private readonly across: number
  private readonly up: number

  constructor(points: Float64Array, axisCount: number, cities: number[]) {
    this.axisCount = axisCount
    this.order = Int32Array.from(cities)
    this.boxes = new Float64Array(2 * axisCount * (2 + Math.ceil((4 * cities.length) / LEAF_SIZE)))
    this.split(points, 1, 0, cities.length)
    this.points = new Float64Array(cities.length * axisCount).map(
      (_, at) => points[this.order[Math.floor(at / axisCount)] * axisCount + (at % axisCount)],
    )
    const [across, up = across] = this.axesByWidth(1)
    this.across = across
    this.up = up
  }

  /** [city][NEIGHBOUR_SLOTS], the nearest first. A slot that is left over holds the city itself. */
  neighbours(): Int32Array {
    const count = this.order.length
    const lists = new Int32Array(count * NEIGHBOUR_SLOTS)
    const [nearest, beyond, far] = [NEIGHBOUR_SLOTS, 1, QUADRANTS.length].map((capacity) => new Nearest(capacity))
    for (let city = 0; city < count; city++) {
      nearest.clear()
      far.clear()
      this.search(city, -1, nearest, 1, 0, count)
      const keptCount = Math.min(nearest.count, NEIGHBOUR_SLOTS - QUADRANTS.length)
      let seen = 0
      for (let rank = 0; rank < keptCount; rank++) seen |= 1 << this.quadrantOf(city, nearest.cities[rank])
      for (const quadrant of QUADRANTS) {
        if (seen & (1 << quadrant)) continue
        beyond.clear()
        this.search(city, quadrant, beyond, 1, 0, count)
        if (beyond.count > 0) far.offer(beyond.cities[0], beyond.distances[0])
      }
      const taken = far.cities.slice(0, far.count)
      for (let rank = keptCount; rank < nearest.count && far.count < QUADRANTS.length; rank++) {
        if (!taken.includes(nearest.cities[rank])) far.offer(nearest.cities[rank], nearest.distances[rank])
      }
      for (let rank = 0; rank < NEIGHBOUR_SLOTS; rank++) {
        const other = rank < keptCount ? nearest.cities[rank] : far.cities[rank - keptCount]
        lists[city * NEIGHBOUR_SLOTS + rank] = rank < keptCount + far.count ? other : city
      }
    }
    return lists
  }

  private axesByWidth(node: number): number[] {
    const width = (axis: number): number => {
      const at = 2 * (node * this.axisCount + axis)
      return this.boxes[at + 1] - this.boxes[at]
    }
    return Array.from({length: this.axisCount}, (_, axis) => axis).sort((left, right) => width(right) - width(left))
  }

  private split(points: Float64Array, node: number, start: number, end: number): void {
    const {axisCount, boxes, order} = this
    for (let axis = 0; axis < axisCount; axis++) {
      let [least, most] = [Infinity, -Infinity]
      for (let at = start; at < end; at++) {
        least = Math.min(least, points[order[at] * axisCount + axis])
        most = Math.max(most, points[order[at] * axisCount + axis])
      }
      boxes.set([least, most], 2 * (node * axisCount + axis))
    }
    if (end - start <= LEAF_SIZE) return
    const [axis] = this.axesByWidth(node)
    const middle = (start + end) >> 1
    select(order, start, end - 1, middle, (city) => points[city * axisCount + axis])
    this.split(points, 2 * node, start, middle)
    this.split(points, 2 * node + 1, middle, end)
  }

  private quadrantOf(city: number, other: number): number {
    const {points, axisCount, across, up} = this
    const isRight = points[other * axisCount + across] >= points[city * axisCount + across]
    return Number(isRight) + 2 * Number(points[other * axisCount + up] >= points[city * axisCount + up])
  }

  /** The squared distance to a node's box, or Infinity if none of that lies in the quadrant. */
  private distanceTo(city: number, quadrant: number, node: number): number {
    const {axisCount, boxes, points} = this
    let squares = 0
    for (let axis = 0, at = 2 * node * axisCount; axis < axisCount; axis++, at += 2) {
      const value = points[city * axisCount + axis]
      if (quadrant >= 0) {
        if (axis === this.across && (quadrant & 1 ? boxes[at + 1] < value : boxes[at] >= value)) return Infinity
        if (axis === this.up && (quadrant & 2 ? boxes[at + 1] < value : boxes[at] >= value)) return Infinity
      }
      const gap = Math.max(0, boxes[at] - value, value - boxes[at + 1])
      squares += gap * gap
    }
    return squares
  }

  /** Quadrant −1 is everywhere. */
  private search(city: number, quadrant: number, found: Nearest, node: number, start: number, end: number): void {
    if (end - start <= LEAF_SIZE) {
      const {axisCount, points} = this
      for (let other = start; other < end; other++) {
        if (other === city || (quadrant >= 0 && this.quadrantOf(city, other) !== quadrant)) continue
        let squares = 0
        for (let axis = 0; axis < axisCount; axis++) {
          const step = points[city * axisCount + axis] - points[other * axisCount + axis]
          squares += step * step
        }
        found.offer(other, squares)
      }
      return
    }
    const middle = (start + end) >> 1
    const low = this.distanceTo(city, quadrant, 2 * node)
    const high = this.distanceTo(city, quadrant, 2 * node + 1)
    if (high < low && high < found.reach) this.search(city, quadrant, found, 2 * node + 1, middle, end)
    if (low < found.reach) this.search(city, quadrant, found, 2 * node, start, middle)
    if (high >= low && high < found.reach) this.search(city, quadrant, found, 2 * node + 1, middle, end)
  }
}

/** Hoare's selection: moves the item that belongs at `rank` there, with no larger one before it and no smaller after. */
function select(items: Int32Array, first: number, last: number, rank: number, keyOf: (item: number) => number): void {
  while (first < last) {
    const pivot = keyOf(items[first + (hashKeys(first, last) % (last - first + 1))])
    let [low, high] = [first, last]
    while (low <= high) {
      while (keyOf(items[low]) < pivot) low++
      while (keyOf(items[high]) > pivot) high--
      if (low > high) break
      const item = items[low]
      items[low++] = items[high]
      items[high--] = item
    }
    if (high < rank) first = low
    if (rank < low) last = high
  }
}

/** As `CityTree.neighbours`, from lengths [from][to]. */
export function listedNeighbours(lengths: Float64Array, count: number): Int32Array {
  const lists = new Int32Array(count * NEIGHBOUR_SLOTS)
  const nearest = new Nearest(NEIGHBOUR_SLOTS)
  for (let city = 0; city < count; city++) {
    nearest.clear()
    // Starting after the city spreads ties over all cities.
    for (let step = 1; step < count; step++) {
      const other = (city + step) % count
      nearest.offer(other, lengths[city * count + other])
    }
    lists.fill(city, city * NEIGHBOUR_SLOTS, (city + 1) * NEIGHBOUR_SLOTS)
    lists.set(nearest.cities.subarray(0, nearest.count), city * NEIGHBOUR_SLOTS)
  }
  return lists
}
