// Turns delimited text into f64 values, and values of any format into the f32 rows of a block.
// src/formats/workspace.ts lays out the memory and states these functions' types.

export {resetCache} from './csv/cache'
export {firstIrregularRow, narrowRows, normalizeRows, summarizeRows, widen} from './csv/narrow'
export {setDecimal} from './csv/number'
export {carryRecord, hasWidth, position, scanRecords, setBatch, setCarry, setSlots} from './csv/scan'
export {
  cellCount,
  lineCount,
  setDelimiter,
  setText,
  skimRecords,
  splitRecord,
  splitState,
} from './csv/split'
