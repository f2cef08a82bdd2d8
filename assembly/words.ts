export {putEntries, takeEntries, takeListed} from './words/entries'
export {listRecords, sortItems} from './words/sort'
export {putRuns, splitText} from './words/split'
export {addRecords, placeRecords} from './words/table'
