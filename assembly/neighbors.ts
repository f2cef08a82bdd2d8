export {configureRowLists, configureSearch, visit} from './neighbors/search'
export {configure, copyPoints, findCells, findTwins, shorten} from './neighbors/vectors'
