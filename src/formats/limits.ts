/** Past these an input is refused, so that no file can exhaust memory. docs/input.md states them. */
export const MAX_COLUMN_COUNT = 100_000
export const MAX_RECORD_BYTES = 16 * 2 ** 20
/** For a cell that a job uses as a category or a class. */
export const MAX_TEXT_LENGTH = 65_536
/** For a file that is read whole, such as a list of cities. */
export const MAX_SMALL_FILE_BYTES = 256 * 2 ** 20

/** The dataset's first rows, from which kinds and offsets are taken. Very wide tables give fewer. */
export const HEAD_ROW_COUNT = 1024
export const HEAD_CELL_COUNT = 2 ** 21
export const headRowCount = (columnCount: number): number =>
  Math.min(HEAD_ROW_COUNT, Math.ceil(HEAD_CELL_COUNT / columnCount))

export const MAX_FLOAT32 = 3.4028235e38
