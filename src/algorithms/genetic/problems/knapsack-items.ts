// Turns a knapsack's decimal numbers into the whole ones that the kernels pack with.
import type {KnapsackObjective} from './knapsack-fitness.ts'

export interface Items {
  values: number[]
  weights: number[]
  capacity: number
}

export interface Knapsack {
  objective: KnapsackObjective
  /** By gene: the item's position in the input. */
  order: number[]
  /** How many items go in before the first that does not, when the best for their weight go first. */
  greedyCount: number
  /** As in `Problem`. */
  exactDecimals?: number
}

/** The search is about the items on either side of the first that a greedy packer leaves out. */
const CORE_HALF_WIDTH = 32

/** The numbers as written (0.1 is one tenth), times the one power of ten that makes them all whole. */
function asDecimals(numbers: number[]): {wholes: bigint[]; exponent: number} {
  const parts = numbers.map((value) => {
    const [mantissa, power] = value.toExponential().split('e')
    const [lead, fraction = ''] = mantissa.split('.')
    return {digits: BigInt(lead + fraction), power: Number(power) - fraction.length}
  })
  const exponent = parts.reduce((least, {power}) => Math.min(least, power), 0)
  return {wholes: parts.map(({digits, power}) => digits * 10n ** BigInt(power - exponent)), exponent}
}

/** Adds without rounding, so that 0.1 and 0.2 make 0.3. */
export function decimalSum(numbers: number[]): number {
  const {wholes, exponent} = asDecimals(numbers)
  return Number(`${wholes.reduce((sum, whole) => sum + whole, 0n)}e${exponent}`)
}

/** Exact where 52 bits allow. Beyond that, weights round up and the capacity down, so that the answer still fits. */
function wholeWeights({weights, capacity}: Items): {weights: number[]; capacity: number} {
  const [room, ...wholes] = asDecimals([capacity, ...weights]).wholes
  const step = 1n << BigInt(Math.max(0, room.toString(2).length - 52))
  const steps = Number(room / step)
  return {
    weights: wholes.map((whole) => (whole > room ? Infinity : Math.min(steps, Number((whole + step - 1n) / step)))),
    capacity: steps,
  }
}

/**
 * Values as whole numbers, where f32 could not tell apart two totals of at most `bound`. Beyond 15 digits they round.
 * A decimal is not exact in f32, so it needs more room to spare than a whole number.
 */
function exactValues(values: number[], bound: number): {values: number[]; decimals: number} | undefined {
  const {wholes, exponent} = asDecimals(values)
  if (bound * 10 ** -exponent <= (exponent === 0 ? 2 ** 24 : 2 ** 22)) return undefined
  const decimals = Math.min(-exponent, Math.floor(Math.log10(Number.MAX_SAFE_INTEGER / bound)))
  const step = 10n ** BigInt(-exponent - decimals)
  return {values: wholes.map((whole) => Number(whole / step)), decimals}
}

export function knapsackOf(items: Items): Knapsack {
  const {weights, capacity} = wholeWeights(items)
  const isUseful = (item: number): boolean => items.values[item] > 0 && weights[item] <= capacity
  const worth = items.values.map((value, item) =>
    isUseful(item) ? Math.min(Number.MAX_VALUE, value / weights[item]) : -1,
  )
  const order = worth.map((_, item) => item).sort((left, right) => worth[right] - worth[left])
  const useful = order.filter(isUseful)

  // No packing is worth more than the greedy one and the first item that it leaves out.
  let [greedyCount, room, bound] = [0, capacity, 0]
  for (const item of useful) {
    bound += items.values[item]
    room -= weights[item]
    if (room < 0) break
    greedyCount++
  }
  const values = order.map((item) => (isUseful(item) ? items.values[item] : 0))
  const exact = exactValues(values, bound)
  const unit = exact ? 1 : 2 ** Math.max(-100, Math.ceil(Math.log2(bound)) - 30)
  const objective: KnapsackObjective = {
    kind: 'knapsack',
    values: Float64Array.from(exact?.values ?? values, (value) => Math.round(value / unit)),
    unit,
    weights: Float64Array.from(order, (item) => (isUseful(item) ? weights[item] : capacity + 1)),
    capacity,
    headCount: Math.max(0, greedyCount - CORE_HALF_WIDTH),
  }
  return {objective, order, greedyCount, exactDecimals: exact?.decimals}
}
