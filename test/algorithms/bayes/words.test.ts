import {readFileSync} from 'node:fs'
import {describe, expect, it, onTestFinished, vi} from 'vitest'
import {evaluateBayes, trainBayes} from '../../../src/algorithms/bayes/library.ts'
import {loadBayesModel} from '../../../src/algorithms/bayes/model-format.ts'
import {ComputeThread} from '../../../src/backends/cpu/thread.ts'
import {sumOf} from '../../../src/core/numbers.ts'
import {hashKeys} from '../../../src/core/random.ts'
import {repositoryPath} from '../../support/cli.ts'
import {needsPython, needsSharedData, sharedPath} from '../../support/needs.ts'
import {python} from '../../support/python.ts'
import {expectWithin, predictFile, tablesAsText} from './support.ts'

const {file, train, predict} = tablesAsText()
const quoted = (text: string) => `"${text.replaceAll('"', '""')}"`
const MESSAGES =
  'text,y\nwin cash now,spam\nwin cash now,spam\nfree prize win,spam\nsee you at lunch,ham\nlunch at noon,ham\n'

describe('SMS messages', () => {
  needsSharedData()

  it("give scikit-learn's words, predictions and scores", async () => {
    const expected = JSON.parse(readFileSync(sharedPath('reference/classifiers.json'), 'utf8')).sms_words
    const {model, report} = await trainBayes(sharedPath('data/sms/train.tsv.gz'), {text: '2'})
    expect(report).toMatchObject({label: '1', classes: expected.classes, words: expected.words})
    expect(report.tellingWords[1]).toMatchObject({class: 'spam', words: expect.arrayContaining(['claim', 'prize'])})
    const test = sharedPath('data/sms/test.tsv.gz')
    expect(await evaluateBayes(model, test)).toMatchObject({
      rows: expected.test_rows,
      correct: expected.correct,
      auc: expect.closeTo(expected.auc, 6),
    })
    const {probabilities} = await predictFile(model, test, {proba: true})
    expectWithin(probabilities.slice(0, 5), expected.first_rows, (value) => 1e-9 * value)
  })
})

describe("words equal CountVectorizer's", () => {
  needsPython()

  it('in any script, with runs of words and with weights', async () => {
    const texts = [
      "Don't STOP_me now: a 3.14 x2 __ e-mail@example.org, NOW now",
      'ΟΔΟΣ Σοφός İstanbul STRASSE Straße ǅungla café É é',
      '東京 タワー 猫 x² ½½ ٣٤ नमस्ते 𝒜 𝒜𝒜 😀😀 ok😀ok don’t',
      'two\nlines\tand "quotes", stop\u00a0me now',
      `${'long '.repeat(20_000)}${'z'.repeat(3000)}`,
      '!',
    ]
    const rows = texts.map((text, row) => ({text, weight: 0.25 + row, y: 'abc'[row % 3]}))
    const csv = `text,weight,y\n${rows.map(({text, weight, y}) => `${quoted(text)},${weight},${y}\n`).join('')}`
    const expected = python(
      `import csv, json, sys
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
texts, weights, y = zip(*list(csv.reader(open(sys.argv[1], newline="", encoding="utf-8")))[1:])
counter = CountVectorizer(ngram_range=(1, 3))
counts = counter.fit_transform(texts)
model = MultinomialNB(alpha=0.5).fit(counts, y, [float(weight) for weight in weights])
names = counter.get_feature_names_out()
print(json.dumps({"counts": [{word: count for word, count in zip(names, own) if count} for own in model.feature_count_],
  "probabilities": model.predict_proba(counts).tolist()}))`,
      file(csv),
    )
    const {model} = await train(csv, {text: 'text', ngrams: 3, weights: 'weight', alpha: 0.5})
    const [{words, places, counts}] = model.features
    expect(
      places.map((own, label) => Object.fromEntries(own.map((place, at) => [words[place], counts[label][at]]))),
    ).toEqual(expected.counts)
    expectWithin((await predict(model, csv)).probabilities, expected.probabilities, () => 1e-12)
  })
})

describe('words', () => {
  it('of several blocks are counted on threads, and give the same model on workers', async () => {
    const lines = Array.from({length: 5000}, (_, row) => `${`w${row % 701} `.repeat(40)}own${row},c${row % 3}\n`)
    const path = file(`text,y\n${lines.join('')}`)
    const opened = vi.spyOn(ComputeThread.prototype, 'openChunk')
    onTestFinished(() => opened.mockRestore())
    const {model} = await trainBayes(path, {text: 'text', backend: 'cpu'})
    expect(opened).toHaveBeenCalled()
    expect(model.features[0].words).toHaveLength(5701)
    expect(sumOf(model.features[0].counts.flat())).toBe(5000 * 41)
    expect((await trainBayes(path, {text: 'text', backend: 'cpu', workers: 2})).model).toEqual(model)
  })

  it('of any length and script are counted, sorted and scored as a pattern finds them', async () => {
    // Words and texts end on every side of a vector of 16 bytes and a window of 64, and many differ only in their ends.
    const marks = [' ', '.', 'B', '_9', '`{', '@[', '/:', 'é', ' Ж ', '’', '𝒜', 'ﬁ', '😀']
    const texts = Array.from({length: 900}, (_, row) =>
      Array.from({length: 1 + (row % 5)}, (_, at) => {
        const bits = hashKeys(row, at)
        return 'a'.repeat(bits % 70) + marks[(bits >>> 8) % (row % 2 ? 7 : marks.length)]
      }).join(''),
    )
    const runsOf = (text: string) => {
      const words = text.toLowerCase().match(/[\p{L}\p{N}_]{2,}/gu) ?? []
      return [...words, ...words.slice(1).map((word, at) => `${words[at]} ${word}`)]
    }
    const csv = `text,y\n${texts.map((text, row) => `${quoted(text)},c${row % 3}\n`).join('')}`
    const {model} = await train(csv, {text: 'text', ngrams: 2, header: true})
    const [{words, places, counts}] = model.features
    expect(words).toEqual([...new Set(texts.flatMap(runsOf))].sort())
    const byClass = places.map((own, label) => new Map(own.map((place, at) => [words[place], counts[label][at]])))
    for (const [label, own] of byClass.entries()) {
      const runs = texts.filter((_, row) => row % 3 === label).flatMap(runsOf)
      expect([...own].flatMap(([word, count]) => Array(count).fill(word))).toEqual(runs.sort())
    }
    const expected = texts.map((text) => {
      const likelihoods = byClass.map((own, label) =>
        runsOf(text).reduce((all, run) => (all * ((own.get(run) ?? 0) + 1)) / (sumOf(counts[label]) + words.length), 1),
      )
      return likelihoods.map((likelihood) => likelihood / sumOf(likelihoods))
    })
    expectWithin((await predict(model, csv)).probabilities, expected, () => 1e-12)
  })

  it('keep sums of weights that pass 64 bits', async () => {
    const row = `${'aa '.repeat(100_000)},0.75,a\n`
    const {model} = await train(`text,w,y\n${row.repeat(8)}bb,0.5,b\n`, {text: 'text', weights: 'w', header: true})
    expect(model.features[0].counts).toEqual([[600_000], [0.5]])
  })

  it('are the same however Unicode composes a letter', async () => {
    const {model} = await train('text,y\nnai\u0308ve,a\nNAÏVE,b\n', {text: 'text', header: true})
    expect(model.features[0].words).toEqual(['naïve'])
  })

  it('on plain lines are not cut at a comma in silence, and the cure works', async () => {
    const {model} = await train(MESSAGES, {text: 'text', header: true})
    const cure = expect.stringContaining('--no-header --delimiter tab --quote none')
    const lines = 'win cash, now, friend\n"lunch at noon\nsee you\n'
    await expect(predict(model, lines, {header: undefined})).rejects.toMatchObject({exitCode: 2, cure})
    expect((await predict(model, 'see you, win cash now\n', {header: false})).report.warnings).toEqual([
      {code: 'lines-split', message: cure},
    ])
    expect((await predict(model, lines, {header: false, delimiter: 'tab', quote: 'none'})).classes).toEqual([
      'spam',
      'ham',
      'ham',
    ])
  })

  it('are sorted as strings are, whatever their number, bytes and classes', async () => {
    const letters = ['a', 'b', '_', 'é', 'ﬁ', '𝒜']
    const words = letters.flatMap((first) =>
      letters.flatMap((second) => ['', ...letters].map((third) => first + second + third)),
    )
    const {model} = await train(
      `text,y\n${Array.from(
        {length: 90},
        (_, row) =>
          `${words
            .slice(row % 30)
            .reverse()
            .join(' ')},c${row % 30}\n`,
      ).join('')}`,
      {text: 'text', header: true},
    )
    expect(model.features[0].words).toEqual(words.toSorted())
    expect(model.features[0].counts[0]).toEqual(words.map(() => 3))
    expect(await loadBayesModel(model)).toEqual(model)
  })

  it('that occur too seldom are left out', async () => {
    const {model} = await train(MESSAGES, {text: 'text', minCount: 2, header: true})
    expect(model.features[0]).toMatchObject({
      words: ['at', 'cash', 'lunch', 'now', 'win'],
      places: [
        [0, 2],
        [1, 3, 4],
      ],
      counts: [
        [2, 2],
        [2, 2, 3],
      ],
    })
  })

  it('of rows that are dropped or skipped do not count', async () => {
    const clean = 'x,text,y\n1,aa bb,a\n2,,a\n3,bb cc,b\n4,cc,b\n5,cc,b\n'
    const {model} = await train(`${clean}6,no label,\noops,bad row,b\n`, {text: 'text', onBadRow: 'skip'})
    expect(model).toEqual((await train(clean, {text: 'text'})).model)
  })

  it('add their terms to those of other columns, in a stored model of version 2', async () => {
    const stored = repositoryPath('test/fixtures/bayes-model-v2.json')
    const {model} = await train('size,title,body,y\n1,aa,cc cc,a\n3,aa,cc,a\n10,bb,dd,b\n14,bb,cc,b\n', {
      text: 'title,body',
    })
    expect(model).toEqual(await loadBayesModel(stored))
    const {probabilities, report} = await predict(stored, 'body,size,title\n,6,\n,,AA!\ndd new,,\ndd,6,aa\n')
    const odds = [0.056954993 / (1 - 0.056954993), 3, 0.2 / 0.5]
    expectWithin(
      probabilities.map(([a, b]) => [a / b]),
      [...odds, odds[0] * odds[1] * odds[2]].map((value) => [value]),
      (value) => 1e-7 * value,
    )
    expect(report.missingCells).toBe(6)
  })

  it.each([
    ['is said to be of version 1', (model) => (model.version = 1)],
    ['repeats a word', (model) => (model.features[1].words[1] = 'aa')],
    ['has a word with a control character', (model) => (model.features[1].words[1] = 'bb\0')],
    ['counts a word that it lacks', (model) => (model.features[1].places[0][0] = 2)],
    ['has a negative count', (model) => (model.features[1].counts[0][0] = -1)],
  ])('make a model damaged that %s', async (_, edit) => {
    const model = JSON.parse(readFileSync(repositoryPath('test/fixtures/bayes-model-v2.json'), 'utf8'))
    edit(model)
    await expect(loadBayesModel(model)).rejects.toMatchObject({code: 'damaged-file'})
  })

  it.each([
    [{ngrams: 2}, /--ngrams is about words/],
    [{text: 'text', ngrams: 9}, /--ngrams is 9/],
    [{text: 'text', label: 'text'}, /another role/],
    [{text: 'text', minCount: 4}, /no word that occurs 4 times/],
  ])('are refused with %o', async (options, message) => {
    await expect(train(MESSAGES, {...options, header: true})).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringMatching(message),
    })
  })

  it('past the limit of a model are refused, with a cure that works', async () => {
    // Each line has 1,000 words of its own, and so 7,972 runs of up to eight.
    const line = (row: number) =>
      `${Array.from({length: 1000}, (_, at) => (36 + 1000 * row + at).toString(36)).join(' ')} again,${'ab'[row % 2]}\n`
    const path = file(`text,y\n${Array.from({length: 510}, (_, row) => line(row)).join('')}`)
    const options = {text: 'text', ngrams: 8, header: true}
    await expect(trainBayes(path, options)).rejects.toMatchObject({
      code: 'too-many-words',
      message: expect.stringContaining('4,000,000 words'),
      cure: expect.stringContaining('--min-count'),
    })
    expect((await trainBayes(path, {...options, ngrams: 1, minCount: 2})).report.words).toBe(1)
  })
})
