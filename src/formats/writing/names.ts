/**
 * The names of a table's columns, none of which repeats. The input's own come first in right, and a later one gains _2,
 * _3 and so on. `keyOf` says which names count as the same.
 */
export function unrepeated(
  columns: readonly {name: string; isAdded?: boolean}[],
  keyOf = (name: string): string => name,
): string[] {
  const names = columns.map(({name}) => name)
  const given = new Set(names.map(keyOf))
  const taken = new Set<string>()
  for (const isAdded of [false, true]) {
    for (const [at, column] of columns.entries()) {
      if ((column.isAdded ?? false) !== isAdded) continue
      const isFree = (name: string): boolean =>
        !taken.has(keyOf(name)) && (name === column.name || !given.has(keyOf(name)))
      for (let copy = 2; !isFree(names[at]); copy++) names[at] = `${column.name}_${copy}`
      taken.add(keyOf(names[at]))
    }
  }
  return names
}
