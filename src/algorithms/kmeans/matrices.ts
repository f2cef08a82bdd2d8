// A model holds lists of lists, and the kernels hold one array. Plain loops convert millions of values ten times faster than `flat`.

export function flattened<Values extends Float32Array | Float64Array>(
  rows: readonly (readonly number[])[],
  type: new (length: number) => Values,
): Values {
  const values = new type(rows.length * (rows[0]?.length ?? 0))
  for (const [index, row] of rows.entries()) values.set(row, index * row.length)
  return values
}

export function nested(values: Float32Array | Float64Array, width: number): number[][] {
  // A copy of a list of fractions holds unboxed numbers from the start.
  const blank = Array.from({length: width}, () => 0.5)
  return Array.from({length: values.length / width}, (_, index) => {
    const row = blank.slice()
    for (let at = 0; at < width; at++) row[at] = values[index * width + at]
    return row
  })
}
