// Turns delimited text into f64 values, and values of any format into the f32 rows of a block.
// src/formats/workspace.ts lays out the memory and states these functions' types.
export {resetCache} from './csv/cache'
export {setCarry} from './csv/carry'
export {setDecimalMark} from './csv/columns'
export {firstIrregularRow, narrowRows, normalizeRows, summarizeRows} from './csv/narrow'
export {hasWidth, nextRecord, setRecords, skimRecords} from './csv/records'
export {position, scanRecords, setBatch} from './csv/scan'
export {cellCount, cellEnds, lineCount, setDelimiter, setQuote, setText, splitRecord, splitState} from './csv/split'
export {transposeColumns} from './csv/transpose'
