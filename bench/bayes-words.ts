// `bayes train --text` as a whole command, against CountVectorizer with MultinomialNB.
import {appendFileSync, existsSync, readFileSync, statSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import type {WordsFeature} from '../src/algorithms/bayes/model.ts'
import {sumOf} from '../src/core/numbers.ts'
import {hashKeys} from '../src/core/random.ts'
import {timeGpumine, timePeer} from './files/process.ts'
import {type BenchOptions, check, figure, table, withScratchFolder} from './harness.ts'
import {isAbsent} from './peer.ts'

const VOCABULARY_SIZE = 1_000_000
const CLASS_COUNT = 4
const WORD_BYTES = 12
/** The file is so many copies of one part, which is quick to generate and already holds nearly every word. */
const COPY_COUNT = 8
/** scikit-learn counts on one core, so the whole file takes it minutes. */
const PEER_SHARES = {'peer on a part': 1 / 32, 'peer on the whole': 1}

/** Common words are short. One in a thousand is not ASCII, and a tenth have a capital. */
function spelled(rank: number): string {
  let word = (rank + 36).toString(36)
  for (let more = hashKeys(rank) % 6; more > 0; more--) word += String.fromCharCode(97 + (hashKeys(rank, more) % 26))
  if (rank % 1000 === 999) word += 'é'
  return rank % 10 === 9 ? word[0].toUpperCase() + word.slice(1) : word
}

/** Messages of 5 to 60 words by Zipf's law. Each class has its own use for every eighth word. */
function messages(sizeBytes: number): Buffer {
  const words = Buffer.alloc((VOCABULARY_SIZE + CLASS_COUNT) * WORD_BYTES)
  for (let rank = 0; rank < VOCABULARY_SIZE + CLASS_COUNT; rank++) words.write(spelled(rank), rank * WORD_BYTES)
  const text = Buffer.alloc(sizeBytes + 4096)
  let [end, state] = [0, 1]
  // Marsaglia's xorshift, as there are 20M draws.
  const draw = (): number => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return state >>> 0
  }
  while (end < sizeBytes) {
    const label = draw() % CLASS_COUNT
    end += text.write(`class${label}\t`, end)
    for (let left = 5 + (draw() % 56); left > 0; left--) {
      const bits = draw()
      const rank = Math.floor(Math.exp((Math.log(VOCABULARY_SIZE) * bits) / 2 ** 32)) + (bits % 8 === 0 ? label : 0)
      for (let at = rank * WORD_BYTES; words[at] !== 0; at++) text[end++] = words[at]
      if (bits % 13 === 0) text[end++] = '.'.charCodeAt(0)
      text[end++] = (left > 1 ? ' ' : '\n').charCodeAt(0)
    }
  }
  return text.subarray(0, end)
}

/** What the peer gives too. */
interface Counted {
  words: number
  byClass: number[]
}

function train(path: string, model: string, ...flags: string[]): {ms: number; peakBytes: number; counted: Counted} {
  const {ms, peakBytes} = timeGpumine(
    'bayes',
    'train',
    path,
    '--label',
    'label',
    '--text',
    'text',
    '--model',
    model,
    ...flags,
  )
  const [{words, counts}] = (JSON.parse(readFileSync(model, 'utf8')) as {features: WordsFeature[]}).features
  return {ms, peakBytes, counted: {words: words.length, byClass: counts.map(sumOf)}}
}

export function bayesWords(options: BenchOptions): Promise<void> {
  return withScratchFolder(async (folder) => {
    const path = join((!options.quick && process.env.GPUMINE_BENCH_DATA) || folder, 'messages.tsv')
    const [partPath, model] = ['part.tsv', 'model.json'].map((name) => join(folder, name))
    const write = (to: string, share: number): void => {
      const copyCount = Math.ceil(COPY_COUNT * share)
      const part = messages(((options.quick ? 16e6 : 1e9) * share) / copyCount)
      writeFileSync(to, 'label\ttext\n')
      for (let copy = 0; copy < copyCount; copy++) appendFileSync(to, part)
    }
    if (!existsSync(path)) write(path, 1)
    const {size} = statSync(path)
    const print = table(`Words of ${figure(size / 1e6)} MB of messages`, ['Command', 's', 'MB/s', 'Peak MB', 'Words'])
    const printTrained = (name: string, {ms, peakBytes, counted}: ReturnType<typeof train>): void =>
      print([name, ms / 1000, size / ms / 1000, peakBytes / 1e6, String(counted.words)])

    const whole = train(path, model)
    printTrained('`bayes train --text`', whole)
    if (options.wants('predict')) {
      const {ms, peakBytes} = timeGpumine('bayes', 'predict', model, path, '--output', join(folder, 'predictions.csv'))
      print(['`bayes predict`', ms / 1000, size / ms / 1000, peakBytes / 1e6, ''])
    }
    if (options.wants('--cv')) printTrained('`bayes train --text --cv 5`', train(path, model, '--cv', '5'))
    for (const [name, share] of Object.entries(PEER_SHARES)) {
      if (!options.wants(name) || !options.wantsPeer('sklearn')) continue
      if (share < 1) write(partPath, share)
      const [own, ours] = share < 1 ? [partPath, train(partPath, model)] : [path, whole]
      const peer = timePeer<Counted & {peakBytes: number}>('bayes_words.train', {path: own})
      const title = `CountVectorizer and MultinomialNB, on ${figure((size * share) / 1e6)} MB`
      if (isAbsent(peer)) {
        print([title, peer.absent, '', '', ''])
        continue
      }
      const {words, byClass, peakBytes} = peer.answer
      check(words === ours.counted.words && byClass.join() === ours.counted.byClass.join(), 'the counts differ')
      print([title, peer.ms / 1000, (size * share) / peer.ms / 1000, peakBytes / 1e6, String(words)])
    }
  })
}
